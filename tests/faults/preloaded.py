"""Imported by the fork server alone, to do once what would take every child a second or more."""

import gc
import importlib
import pkgutil
import tempfile

import onnxruntime  # noqa: F401
import pytest  # noqa: F401
import torch._dynamo  # noqa: F401
import transformers
import typer

import omoide
from omoide.cli import main

_PACKAGES = "cli", "formats", "memory", "methods", "models", "search", "tasks"

for module in pkgutil.walk_packages(omoide.__path__, "omoide."):
    if module.name.split(".")[1] in _PACKAGES:
        importlib.import_module(module.name)
for name in "AutoTokenizer", "GPT2LMHeadModel", "MarianMTModel", "MarianTokenizer":
    getattr(transformers, name)
with tempfile.TemporaryDirectory() as folder:  # The first model to load fills many caches.
    sizes = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 1, "vocab_size": 9}
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(folder)
    transformers.AutoModel.from_pretrained(folder)
main.app = typer.main.get_command(main.app)
gc.freeze()  # In a child, a collection would copy every page that it shares with the server.
