"""Beam search, with the scoring and stopping rules of transformers' `generate`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

from omoide.core.seams import Mixing, Scores
from omoide.core.workers import batched
from omoide.decoding.batch import Batch, compacted
from omoide.decoding.hypothesis import Choice, Hypothesis
from omoide.models.specs.card import Habits


class Path(NamedTuple):
    score: float  # the sum of its log-probabilities
    choices: tuple[Choice, ...]
    parent: int  # the row that it grew from


@dataclass
class Contest:
    """The finished paths of one input, best first, with their scores by length."""

    habits: Habits
    width: int
    limit: int
    forced: int  # tokens after the start token that the prompt supplies; they count as length
    finished: list[tuple[float, Path]]

    def sift(self, ranked: Sequence[Path], end: int) -> list[Path]:
        """The paths that go on. Those that have ended compete if they rank within the width."""
        going = []
        for rank, path in enumerate(ranked):
            if path.choices[-1].token != end and len(path.choices) < self.limit:
                going.append(path)
            elif rank < self.width:
                self._enter(path)
        return going

    def is_over(self, best_running: Path) -> bool:
        if len(self.finished) < self.width:
            return False
        if self.habits.early_stopping is True:
            return True
        patient = self.habits.early_stopping == "never" and self.habits.length_penalty > 0
        length = self.limit if patient else len(best_running.choices)
        return self._by_length(best_running.score, length) <= self.finished[-1][0]

    def result(self, mixing: Mixing | None) -> Hypothesis:
        winner, *others = (path for _, path in self.finished)
        rivals = [Hypothesis.of(path.choices, mixing) for path in others if path.score > -math.inf]
        return Hypothesis.of(winner.choices, mixing, rivals)

    def _enter(self, path: Path) -> None:
        self.finished.append((self._by_length(path.score, len(path.choices)), path))
        self.finished.sort(key=lambda entrant: -entrant[0])
        del self.finished[self.width :]

    def _by_length(self, score: float, length: int) -> float:
        return float(score / (length + self.forced) ** self.habits.length_penalty)


def beam_search(
    batch: Batch, limits: Sequence[int], width: int, starting_scores: Sequence[float] = ()
) -> list[Hypothesis]:
    """Write up to `limits[i]` tokens for input i, keeping `width` paths alive."""
    card = batch.model.card
    forced = 0 if card.causal else len(batch.model.prompt.decoder_start) - 1
    contests = [Contest(card.habits, width, limit, forced, []) for limit in limits]
    paths = [Path(score, (), row) for row, score in enumerate(starting_scores or [0] * len(limits))]
    scores = batch.begin()
    live_width = 1
    while True:
        grown = _grow(batch, scores, paths, live_width, width)
        running: dict[int, list[Path]] = {}
        for group, number in enumerate(batch.inputs[::live_width]):
            going = contests[number].sift(grown[group], card.end)
            if going and not contests[number].is_over(going[0]):
                running[group] = _in_parents_places(going, width)
        if not running:
            return [contest.result(batch.mixing) for contest in contests]

        paths = [path for group in compacted(list(running)) for path in running[group]]
        live_width = width
        batch.reorder([path.parent for path in paths], width)
        scores = batch.advance([[path.choices[-1].token] for path in paths])


def _grow(
    batch: Batch, scores: Scores, paths: Sequence[Path], live_width: int, width: int
) -> list[list[Path]]:
    """For each live input, the best ways to add a token to its `live_width` paths, best first."""
    log_probs = scores.log_probs[:, 0]
    # Twice the width, so that enough go on even if the best of every row ends.
    best, columns = log_probs.topk(min(2 * width, log_probs.shape[-1]))
    best += torch.tensor([path.score for path in paths], device=best.device)[:, None]
    by_input = best.view(-1, live_width * best.shape[1])
    totals, places = by_input.topk(min(2 * width, by_input.shape[1]))
    places += batch.arange(len(by_input))[:, None] * by_input.shape[1]
    rows = places.flatten() // best.shape[1]
    choices = batch.choose(scores, rows, columns.flatten()[places.flatten()])
    ways = zip(totals.flatten().tolist(), rows.tolist(), choices, strict=True)
    grown = (Path(total, (*paths[row].choices, choice), row) for total, row, choice in ways)
    return list(batched(grown, totals.shape[1]))


def _in_parents_places(going: list[Path], width: int) -> list[Path]:
    """Exactly `width` paths, where possible each in its parent's row, whose cache is in place."""
    going = going[:width] + [going[0]._replace(score=float("-inf"))] * (width - len(going))
    heirs = {path.parent % width: path for path in going}
    others = (path for path in reversed(going) if heirs[path.parent % width] is not path)
    return [heirs.get(place) or next(others, going[-1]) for place in range(width)]
