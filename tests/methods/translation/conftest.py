import string

import pytest
import tiny_world
from tiny_pairs import memory_in

import omoide
from omoide.methods.training.data import TrainingData
from omoide.models.loading import load_model


@pytest.fixture(scope="package")
def pairs(tmp_path_factory):
    return memory_in(tmp_path_factory.mktemp("pairs") / "memory")


@pytest.fixture(scope="package")
def encoder(tmp_path_factory):
    letters = [start + letter for start in ("", "##") for letter in string.ascii_lowercase + "ß"]
    return tiny_world.masked_lm(tmp_path_factory.mktemp("encoder"), letters)


@pytest.fixture
def objective(checkpoint, pairs):
    """Of a method's options, in eval mode, on a model of its own."""

    def make(options, family="t5"):
        model = load_model(str(checkpoint(family)), ("en", "de"), "torch")
        made = options.objective(TrainingData(model, [pairs], batch_size=6))
        made.module.eval()
        return made

    return make


@pytest.fixture
def translator(checkpoint):
    def make(memory, method=None, family="marian", **options):
        defaults = {"model": checkpoint(family), "raw": True, "max_length": 40}
        return omoide.Translator(
            memory, languages=("en", "de"), method=method, **defaults | options
        )

    return make
