"""The PyTorch engine, and models that transformers has loaded."""
