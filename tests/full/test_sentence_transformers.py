import numpy as np
import tiny_world
from sentence_transformers import SentenceTransformer

from omoide.models.encoders.sentences import SentenceEncoder
from omoide.tasks.train import train


def test_a_shared_encoder_gives_the_same_vectors_there(passages_of, tmp_path):
    start, folder = tiny_world.masked_lm(tmp_path / "start"), str(tmp_path / "trained")
    train("ict", passages_of(tiny_world.PASSAGES), folder, retriever=start, steps=3)
    theirs = SentenceTransformer(folder, device="cpu").encode(tiny_world.PASSAGES)
    ours = SentenceEncoder(folder, "torch", None).passages(tiny_world.PASSAGES)
    np.testing.assert_allclose(theirs, ours, atol=1e-5)
