"""Statistical word alignment, trained on the pairs themselves, for any languages and tokens.

Each direction is an HMM (Vogel et al. 1996) that starts from IBM Model 1, and the two are trained
to agree (Liang et al. 2006). A memory is a small corpus, so words are cut to their first letters,
and those that are spelt alike get prior counts. Model 1 has no diagonal prior, which would outweigh
so few counts where the order differs, as in "Print page" and "Seite drucken".
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

STEM = 4  # characters
ITERATIONS = 4  # of each model
UNALIGNED = 0.05  # the chance that a token translates nothing
LONGEST_JUMP = 6  # Longer ones share one probability.
LOOKALIKE_COUNT = 2.0  # as if two equal words had been linked this often
SMOOTHING = 0.002
THRESHOLD = 0.2  # of a link's probability
LONGEST = 512  # tokens a side; a longer pair gets no links
_BATCH_CELLS = 1 << 18

Array = NDArray[np.float64]
Ids = NDArray[np.int64]
Tokens = Sequence[str]
Links = list[tuple[int, int]]
# Takes source stems and target stems. Gives how often other pairs link each source stem to the
# target stem at its place, how often they have that source stem, and how often that target stem.
Prior = Callable[[Tokens, Tokens], tuple[Array, Array, Array]]


def align(
    pairs: Sequence[tuple[Tokens, Tokens]], stem: int = STEM, prior: Prior | None = None
) -> list[Links]:
    """For each pair, the places of the source and target tokens that translate each other."""
    links: list[Links] = [[] for _ in pairs]
    groups = list(_batches(pairs))
    if not groups:
        return links
    sides = [_Side([[pairs[p][n] for p in group] for group in groups], stem) for n in (0, 1)]
    table = _Cooccurrences(sides[0], sides[1], prior)
    forward, backward = _Direction(table, 0), _Direction(table, 1)
    for number in range(2 * ITERATIONS + 1):
        counts = np.zeros(len(table.prior_counts))
        for batch, (group, cells) in enumerate(zip(groups, table.cells, strict=True)):
            agreed = forward.expect(batch, number >= ITERATIONS)
            agreed *= backward.expect(batch, number >= ITERATIONS).swapaxes(1, 2)
            np.add.at(counts, cells.ravel(), agreed.ravel())
            if number == 2 * ITERATIONS:
                for row, source, target in np.argwhere(agreed > THRESHOLD**2).tolist():
                    links[group[row]].append((source, target))
        forward.maximise(counts)
        backward.maximise(counts)
    return links


def _batches(pairs: Sequence[tuple[Tokens, Tokens]]) -> Iterator[list[int]]:
    sizes = {p: max(map(len, pair)) for p, pair in enumerate(pairs) if all(pair)}
    batch: list[int] = []
    for place in sorted((p for p in sizes if sizes[p] <= LONGEST), key=sizes.__getitem__):
        if batch and len(batch) * sizes[place] ** 2 > _BATCH_CELLS:
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch


class _Side:
    """One language's stems, and its texts as their ids. Id 0 is padding."""

    def __init__(self, batches: Sequence[Sequence[Tokens]], stem: int) -> None:
        known: dict[str | None, int] = {None: 0}
        self.ids: list[Ids] = []
        for texts in batches:
            self.ids.append(ids := np.zeros((len(texts), max(map(len, texts))), np.int64))
            for row, text in zip(ids, texts, strict=True):
                row[: len(text)] = [known.setdefault(t.lower()[:stem], len(known)) for t in text]
        self.stems = np.array([stem or "" for stem in known], object)


class _Cooccurrences:
    """The pairs of stems that occur together, which alone have a probability."""

    def __init__(self, source: _Side, target: _Side, prior: Prior | None) -> None:
        def codes() -> Iterator[Ids]:
            for rows, columns in zip(source.ids, target.ids, strict=True):
                yield rows[:, :, None] << 32 | columns[:, None, :]

        distinct = np.unique(np.concatenate([np.unique(each) for each in codes()]))
        self.sides, self.stems = (source, target), (distinct >> 32, distinct & 0xFFFFFFFF)
        self.cells = [np.searchsorted(distinct, each).astype(np.int32) for each in codes()]
        spellings = source.stems[self.stems[0]], target.stems[self.stems[1]]
        likeness = cpdist(*spellings, scorer=LCSseq.normalized_similarity, score_cutoff=0.6)
        self.prior_counts = LOOKALIKE_COUNT * likeness.astype(float) ** 4
        # The prior's counts of each stem with stems that these pairs lack.
        self.other_counts = [np.zeros(len(side.stems)) for side in self.sides]
        if prior:
            links, *totals = prior(*(each.tolist() for each in spellings))
            self.prior_counts += links
            for others, stems, total in zip(self.other_counts, self.stems, totals, strict=True):
                others[stems] = (total - np.bincount(stems, links)[stems]).clip(0)


@dataclass
class _Direction:
    """One direction's model: each token aligns to a token of the `given` side, or to none."""

    table: _Cooccurrences
    given: int

    def __post_init__(self) -> None:
        self._sides = self.table.sides[self.given], self.table.sides[1 - self.given]
        self._jump_counts = 1 / (1 + np.abs(np.arange(-LONGEST_JUMP, LONGEST_JUMP + 1) - 1))
        seen = np.bincount(np.concatenate([ids[ids > 0] for ids in self._sides[1].ids]))
        self._alone = seen / seen.sum()
        self.maximise(np.zeros(len(self.table.prior_counts)))

    def maximise(self, counts: Array) -> None:
        stems, counts = self.table.stems[self.given], counts + self.table.prior_counts
        others = self.table.other_counts[self.given]
        totals = np.bincount(stems, counts, len(others)) + others + SMOOTHING * len(self._alone)
        self._translations = (counts + SMOOTHING) / totals[stems]
        self._jumps = self._jump_counts / self._jump_counts.sum()
        self._jump_counts = self._jumps.copy()  # One count's worth, so that no jump dies out.

    def expect(self, batch: int, is_hmm: bool) -> Array:
        """The probability of each link [pairs, given tokens, choosing tokens]."""
        given, choosing = (side.ids[batch] for side in self._sides)
        cells = self.table.cells[batch]
        linked = self._translations[cells.swapaxes(1, 2) if self.given else cells]
        linked *= (1 - UNALIGNED) * ((given > 0)[:, :, None] & (choosing > 0)[:, None, :])
        alone = np.where(choosing > 0, UNALIGNED * self._alone[choosing], 1)
        if is_hmm:
            return self._forward_backward(linked, alone, given > 0)
        linked /= (given > 0).sum(1)[:, None, None]
        posterior: Array = linked / (linked.sum(1) + alone)[:, None, :]
        return posterior

    def _forward_backward(self, linked: Array, alone: Array, is_real: NDArray[np.bool_]) -> Array:
        """The hidden state is the last aligned position, which an unaligned token leaves alone."""
        pairs, places, steps = linked.shape
        jumps = np.arange(places) - np.arange(-1, places)[:, None]  # from before the start, too
        kinds = jumps.clip(-LONGEST_JUMP, LONGEST_JUMP) + LONGEST_JUMP
        is_long = np.abs(jumps) >= LONGEST_JUMP
        moves = self._jumps[kinds] / np.where(is_long, is_long.sum(1, keepdims=True), 1)
        totals = is_real @ moves.T  # [pairs, 1 + places]

        before, arrived = np.zeros((steps, pairs, 1 + places)), np.zeros((steps, pairs, places))
        state, scales = np.zeros((pairs, 1 + places)), np.zeros((steps, pairs, 1))
        state[:, 0] = 1
        for step in range(steps):
            before[step] = state / totals
            arrived[step] = before[step] @ moves
            state *= alone[:, step, None]
            state[:, 1:] += arrived[step] * linked[:, :, step]
            scales[step] = state.sum(1, keepdims=True)
            state /= scales[step]

        onward, rest = np.zeros_like(arrived), np.ones_like(state)
        for step in reversed(range(steps)):
            rest /= scales[step]
            onward[step] = linked[:, :, step] * rest[:, 1:]
            rest = rest * alone[:, step, None] + onward[step] @ moves.T / totals
        taken = moves * np.tensordot(before, onward, ([0, 1], [0, 1]))
        self._jump_counts += np.bincount(kinds.ravel(), taken.ravel(), len(self._jumps))
        return (arrived * onward).transpose(1, 2, 0)
