"""The only code that knows transformers and ONNX Runtime."""
