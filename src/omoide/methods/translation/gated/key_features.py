"""What is known of each key before decoding begins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from rapidfuzz.distance import Postfix, Prefix

from omoide.core.entries import Hit
from omoide.core.seams import CHARACTERS
from omoide.methods.translation.gated.coverage import anchored
from omoide.search.datastore.key_rows import Keys

FLOOR = -15.0  # Log-probabilities below this are all alike.
WINDOW = 2  # source tokens on either side of a key's likely counterpart


@dataclass(frozen=True)
class Examples:
    """One input's tokens, and the entries chosen for it."""

    source: Sequence[int]
    hits: Sequence[Hit]
    keys: Sequence[Keys]


def facts_of(examples: Examples, joined: Keys, end: int) -> tuple[np.ndarray, np.ndarray]:
    """[keys, facts], of which the first four are read by their places; and the keys' anchors."""
    keys, source = examples.keys, np.array(examples.source, np.int64)
    lengths = np.array([len(each) for each in keys])
    source_lengths = np.array([len(each.source) for each in keys])
    tokens, sources = joined.tokens.astype(np.int64), joined.source.astype(np.int64)
    owners, source_owners = (np.repeat(np.arange(len(keys)), n) for n in (lengths, source_lengths))
    position = np.arange(len(tokens)) - (np.cumsum(lengths) - lengths)[owners]

    shared = sources[:, None] == source  # [all source tokens, the input's]
    covered = np.zeros((len(keys), len(source)), bool)
    rows, columns = shared.nonzero()
    covered[source_owners[rows], columns] = True
    in_input = (tokens[:, None] == source).any(1)
    own_sources = np.sort(np.append(source_owners << 32 | sources, 1 << 62))
    wanted = owners << 32 | tokens
    copied = own_sources[np.searchsorted(own_sources, wanted)] == wanted
    scores = np.array([hit.score for hit in examples.hits])
    log_probs = joined.rows["log_prob"].astype(np.float32).clip(min=FLOOR)
    # The stretch of its entry's source that is as far along as the key is in the target.
    starts = (np.cumsum(source_lengths) - source_lengths)[owners]
    middle = position * source_lengths[owners] // lengths[owners]
    first = starts + (middle - WINDOW).clip(0)
    last = starts + (middle + WINDOW + 1).clip(max=source_lengths[owners])
    hits_before = np.append(0, np.cumsum(shared.any(1)))
    texts = [each.source.tolist() for each in keys]
    anchors, about_links = anchored(joined.rows, owners, sources, source_lengths, source)
    columns = [
        scores[owners],
        log_probs / 5,
        position / (source_lengths[owners] + 3),
        *about_links,
        np.exp(log_probs),
        (np.bincount(source_owners, shared.any(1), len(keys)) / source_lengths.clip(1))[owners],
        (covered.sum(1) / max(len(source), 1))[owners],
        np.log((source_lengths + 1) / (len(source) + 1))[owners],
        scores.max(),
        np.log(len(keys)) / 4,
        np.log1p(len(source)) / 4,
        tokens == end,
        tokens >= CHARACTERS,
        in_input,
        copied,
        copied & ~in_input,  # a number or a name that only the entry has
        *_associations(tokens, owners, sources, source_owners, shared.any(1)),
        (hits_before[last] - hits_before[first]) / (last - first).clip(1),
        np.array([Prefix.normalized_similarity(each, examples.source) for each in texts])[owners],
        np.array([Postfix.normalized_similarity(each, examples.source) for each in texts])[owners],
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32), anchors


def _associations(
    tokens: np.ndarray,
    owners: np.ndarray,
    sources: np.ndarray,
    source_owners: np.ndarray,
    in_input: np.ndarray,
) -> list[np.ndarray]:
    """How well each token goes with a source token that the input has, and with one that it lacks.

    This is Dice's coefficient over the chosen entries, which needs no attention.
    """

    def incidence(items: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        kinds, columns = np.unique(items, return_inverse=True)
        table = np.zeros((owners[-1] + 1, len(kinds)), np.float32)
        table[rows, columns] = 1
        return table, columns

    (targets_in, kind), (sources_in, source_kind) = (
        incidence(tokens, owners),
        incidence(sources, source_owners),
    )
    is_given = np.zeros(sources_in.shape[1], bool)
    is_given[source_kind] = in_input
    counts = targets_in.sum(0)
    # Torch multiplies on the one thread that it is left; numpy would wake a pool of its own.
    together = (torch.from_numpy(sources_in).T @ torch.from_numpy(targets_in)).numpy()
    dice = 2 * together / (sources_in.sum(0)[:, None] + (counts + 1))
    given, lacking = (dice[rows].max(0, initial=0)[kind] for rows in (is_given, ~is_given))
    return [given, lacking, np.log(counts)[kind] / 3]
