"""adaptive-knn-mt and knn-kd."""

import pytest
import torch
from torch.nn.functional import cross_entropy, one_hot

from omoide.methods.mixing.interpolation import knn_weights
from omoide.methods.translation.adaptive_knn_mt import (
    AdaptiveKnnMT,
    distinct_counts,
    meta_k_weights,
)
from omoide.methods.translation.knn_kd import KnnKd, distilled
from omoide.methods.translation.shared.objective import entry_of


def test_distinct_values_are_counted_and_zero_is_one():
    counts = distinct_counts(torch.tensor([[5, 5, 7, 5], [0, 3, 0, 1]]))
    assert counts.tolist() == [[1, 1, 2, 2], [1, 2, 2, 3]]


@pytest.mark.parametrize(("choice", "k"), [*enumerate([0, 1, 2, 4, 8])])
def test_one_choice_of_k_gives_the_plain_model_or_plain_knn(choice, k):
    distances = torch.tensor([1.0, 2, 2, 3, 5, 8, 9, torch.inf])
    shares = meta_k_weights(distances, one_hot(torch.tensor(choice), 5).float(), 2.0)
    assert shares.tolist() == pytest.approx(
        [*knn_weights(distances[:k], 2.0).tolist(), *[0] * (8 - k)]
    )


@pytest.mark.parametrize("options", [AdaptiveKnnMT(k=4), KnnKd(k=4, itself=False)])
def test_a_pair_is_not_its_own_neighbour(objective, options):
    made = objective(options)
    owners = [entry for entry in made.entries for _ in made.keys[entry].tokens]
    for example in made.batch(0, 0):
        found = made.neighbours([example])
        assert found.distances.isfinite().all()
        assert entry_of(example) not in {owners[key] for key in found.keys.flatten()}


def test_distillation_equals_the_formula():
    logits = torch.randn(3, 6, generator=torch.Generator().manual_seed(0))
    right, tokens = torch.tensor([0, 2, 5]), torch.tensor([[0, 1], [3, 3], [5, 0]])
    shares = torch.tensor([[0.7, 0.3], [0.5, 0.5], [1, 0]])
    teacher = torch.zeros(3, 6).scatter_add(1, tokens, shares)
    own = cross_entropy(logits, right, reduction="none", label_smoothing=0.1)
    expected = 0.7 * own + 0.3 * cross_entropy(logits, teacher, reduction="none")
    assert torch.allclose(distilled(logits, right, tokens, shares, 0.3, 0.1), expected)


@pytest.mark.parametrize(
    ("options", "is_plain"), [(KnnKd(alpha=0), True), (KnnKd(k=1), True), (KnnKd(reach=5), False)]
)
def test_without_a_teacher_of_its_own_it_is_cross_entropy(objective, options, is_plain):
    made = objective(options)
    batch = made.batch(0, 0)
    assert torch.allclose(made.loss(batch, 0), made.plain_losses(batch).mean()) == is_plain
    assert (made.metrics["teacher's entropy"] == 0) == (options.k == 1)
