"""The Levenshtein Transformer (Gu, Wang and Zhao 2019): its oracle, policies and decoding.

Each round deletes tokens, inserts placeholders and fills them, until nothing changes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress, groupby, islice, pairwise, repeat
from typing import Any, NamedTuple, TypeVar

import torch
from rapidfuzz.distance import LCSseq
from torch import Tensor, nn

from omoide.core.entries import Entry
from omoide.core.results import Detail
from omoide.core.seams import CHARACTERS
from omoide.decoding.hypothesis import Hypothesis, TokenChoice
from omoide.models.tensors import padded
from omoide.models.torch.training.scratch import END, GAP, PADDING, UNKNOWN, EncodedSources
from omoide.models.torch.training.trainable import Tokens

MOST_INSERTED = 255  # in one gap

Item = TypeVar("Item")


@dataclass(frozen=True)
class Oracle:
    """The fewest deletions and insertions that turn a sequence into a reference."""

    keeps: list[bool]  # for each token
    counts: list[int]  # for each gap around the kept tokens
    fills: list[int]

    @classmethod
    def of(cls, current: Sequence[int], reference: Sequence[int]) -> "Oracle":
        blocks = LCSseq.editops(current, reference).as_matching_blocks()
        common = {each.a + step: each.b + step for each in blocks for step in range(each.size)}
        gaps = [reference[a + 1 : b] for a, b in pairwise([-1, *common.values(), len(reference)])]
        keeps = [place in common for place in range(len(current))]
        return cls(keeps, list(map(len, gaps)), [token for gap in gaps for token in gap])


def with_gaps(items: Sequence[Item], counts: Sequence[int], gap: Item) -> list[Item]:
    """`counts[i]` placeholders go before item i, and the last count after all."""
    widened = [gap] * counts[0]
    for item, count in zip(items, counts[1:], strict=True):
        widened += [item, *[gap] * count]
    return widened


def read(encoded: EncodedSources, sequences: Tokens) -> list[Tensor]:
    """One pass with no causal mask: each row's states [2 + length, width], with its boundaries."""
    tokens = padded([[END, *each, END] for each in sequences], PADDING, encoded.states.device)
    states = encoded.decoded(tokens.where(tokens < CHARACTERS, UNKNOWN), causal=False)
    return list(states[tokens != PADDING].split([len(each) + 2 for each in sequences]))


class Policies(nn.Module):
    """The deletion and placeholder classifiers. The network's own output layer fills tokens in."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.keep = nn.Linear(width, 2)
        self.count = nn.Linear(2 * width, MOST_INSERTED + 1)

    def keeping(self, rows: Sequence[Tensor]) -> Tensor:
        """The logits of deleting and of keeping each token but the boundaries: [tokens, 2]."""
        logits: Tensor = self.keep(torch.cat([states[1:-1] for states in rows]))
        return logits

    def counting(self, rows: Sequence[Tensor]) -> Tensor:
        """The logits of how many placeholders each gap gets: [gaps, counts]."""
        sides = [torch.cat([states[:-1], states[1:]], 1) for states in rows]
        logits: Tensor = self.count(torch.cat(sides))
        return logits


class EditToken(NamedTuple):
    id: int
    entry: Entry | None = None  # that it is kept from
    log_prob: float = 0.0  # of a filled one


_STYLES = {"kept": ("{}", ""), "deleted": ("[-{}-]", "red"), "inserted": ("{{+{}+}}", "green")}


def _round(number: int, parts: Sequence[tuple[str, str]], passes: int) -> Detail:
    """Describe a round: its "kept", "deleted" and "inserted" texts, and the decoder's passes."""
    record = {"number": number, "parts": [list(each) for each in parts], "passes": passes}
    edits = ((_STYLES[kind][0].format(text), _STYLES[kind][1]) for kind, text in parts)
    return Detail("rounds", record, ((f"  round {number}: ", "dim"), *edits))


@dataclass
class EditState:
    row: int  # of its source
    tokens: list[EditToken]
    limit: int  # of its length
    states: Tensor | None = None  # of these very tokens, if a pass has read them
    passes: int = 0
    rounds: list[Detail] = field(default_factory=list)
    seen: set[tuple[int, ...]] = field(default_factory=set)

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(token.id for token in self.tokens)

    def become(self, tokens: list[EditToken]) -> None:
        if tokens != self.tokens:
            self.tokens, self.states = tokens, None

    def hypothesis(self) -> Hypothesis:
        tokens = [*self.tokens, EditToken(END)]
        choices = [TokenChoice(each.id, each.log_prob) for each in tokens]
        entries = [each.entry for each in tokens]
        return Hypothesis([*self.ids, END], entries, choices, details=tuple(self.rounds))


@dataclass(frozen=True)
class Editor:
    network: Any
    policies: Policies
    text_of: Callable[[int], str]
    most_rounds: int
    penalty: float  # on inserting nothing, which an unsure model prefers

    @torch.no_grad()
    def edit(self, sources: Tokens, drafts: Sequence[EditState]) -> None:
        encoded, live = EncodedSources.of(self.network, sources), list(drafts)
        for _ in range(self.most_rounds):
            before = [(draft.tokens, draft.passes) for draft in live]
            for draft in live:
                draft.seen.add(draft.ids)
            keeps = self._delete(encoded, live)
            counts = self._make_room(encoded, live)
            self._fill(encoded, [draft for draft in live if GAP in draft.ids])
            for draft, (tokens, passes), *edits in zip(live, before, keeps, counts, strict=True):
                parts = self._parts(tokens, draft.tokens, *edits)
                draft.rounds.append(_round(len(draft.rounds) + 1, parts, draft.passes - passes))
            if not (live := [draft for draft in live if draft.ids not in draft.seen]):
                return  # Nothing changed, or the edits go round in a circle.

    def _delete(self, encoded: EncodedSources, drafts: Sequence[EditState]) -> list[list[int]]:
        filled = [draft for draft in drafts if draft.tokens]
        logits = self.policies.keeping(_states(encoded, filled)) if filled else torch.empty(0, 2)
        choices = iter(logits.argmax(1).tolist())
        keeps = [list(islice(choices, len(draft.tokens))) for draft in drafts]
        for draft, its in zip(drafts, keeps, strict=True):
            draft.become(list(compress(draft.tokens, its)))
        return keeps

    def _make_room(self, encoded: EncodedSources, drafts: Sequence[EditState]) -> list[list[int]]:
        logits = self.policies.counting(_states(encoded, drafts))
        logits[:, 0] -= self.penalty
        choices, counts = iter(logits.argmax(1).tolist()), []
        for draft in drafts:
            room, its = max(0, draft.limit - len(draft.tokens)), []
            for count in islice(choices, len(draft.tokens) + 1):
                its.append(min(count, room))
                room -= its[-1]
            draft.become(with_gaps(draft.tokens, its, EditToken(GAP)))
            counts.append(its)
        return counts

    def _fill(self, encoded: EncodedSources, drafts: Sequence[EditState]) -> None:
        if not drafts:
            return
        states = torch.cat([each[1:-1] for each in _states(encoded, drafts)])
        logits = encoded.logits(states[[id == GAP for draft in drafts for id in draft.ids]])
        logits[:, [PADDING, END, GAP]] = -torch.inf
        log_probs, ids = logits.log_softmax(1).max(1)
        new = map(EditToken, ids.tolist(), repeat(None), log_probs.tolist())
        for draft in drafts:
            draft.become([next(new) if token.id == GAP else token for token in draft.tokens])

    def _parts(
        self, old: list[EditToken], new: list[EditToken], keeps: list[int], counts: list[int]
    ) -> tuple[tuple[str, str], ...]:
        """A round's runs of kept, deleted and inserted text. Deletions precede insertions."""
        fates, written, gaps = [], iter(new), iter(counts)
        for token, is_kept in zip(old, keeps, strict=True):
            if is_kept:
                fates += [("inserted", each) for each in islice(written, next(gaps))]
                next(written)
            fates.append(("kept" if is_kept else "deleted", token))
        fates += [("inserted", each) for each in written]
        runs = groupby(fates, key=lambda each: each[0])
        return tuple((fate, "".join(self.text_of(t.id) for _, t in run)) for fate, run in runs)


def _states(encoded: EncodedSources, drafts: Sequence[EditState]) -> list[Tensor]:
    """The decoder's states of each draft. Only drafts that have changed are decoded again."""
    if unread := [draft for draft in drafts if draft.states is None]:
        found = read(encoded[[draft.row for draft in unread]], [draft.ids for draft in unread])
        for draft, states in zip(unread, found, strict=True):
            draft.states, draft.passes = states, draft.passes + 1
    return [draft.states for draft in drafts if draft.states is not None]
