"""Precedence: the time that an import gives each pair of a source, since the newest is used.

The latest decision of a person wins. A pair in a file is a decision if

- the memory has never seen that translation,
- its unit is dated later than the memory has seen it,
- its catalog is new, and only the dates that other files state speak against it, or
- the file has gone back to it since its last import.

Any other pair is a copy, which is stored with a time that changes no exact match.
"""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from omoide.core.entries import Conflict, Origin

GENERAL = 0  # the digest of no context
SECOND = 1_000_000  # Times count microseconds.
MINUTE = 60 * SECOND


def digest(text: str | None) -> int:
    if not text:
        return GENERAL
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def wording(target: str) -> str:
    """Equal for the spellings of one translation."""
    return unicodedata.normalize("NFC", target.strip())


def margins(source: str) -> tuple[str, str]:
    """The whitespace before and after a source."""
    return source[: len(source) - len(source.lstrip())], source[len(source.rstrip()) :]


class OriginPair(NamedTuple):
    """A pair as one origin has it."""

    order: int  # It breaks ties, as an entry's id does.
    source: str
    target: str
    context: str | None
    name: str | None
    origin: Origin

    @property
    def digests(self) -> tuple[int, int]:
        """The digests of its context and its target."""
        return digest(self.context), digest(wording(self.target))


class StagedPair(NamedTuple):
    """A pair of the import."""

    number: int
    file: int
    text: OriginPair
    date: int | None  # of its unit
    revised: int | None  # the date of its file, if that tells when the pair was written
    is_exported: bool  # whether omoide wrote `date`, which an edit then leaves as it is


@dataclass(frozen=True, slots=True)
class Claim:
    """That one origin has, or had, some translation for a context. Both are given as digests."""

    context: int
    target: int
    file: int
    time: int
    date: int | None  # as its unit stated it
    is_held: bool = True  # whether the file still had it at its last import
    is_last: bool = False  # whether it was the file's last translation then
    text: OriginPair | None = None  # None where the memory has no entry for it

    @property
    def age(self) -> tuple[int, int, bool]:
        """A sort key, newest last. A typed pair outranks its own copy in an export."""
        return self.time, self.text.order if self.text else 0, self.is_direct

    @property
    def is_direct(self) -> bool:
        return self.text is not None and self.text.origin.file is None

    @property
    def is_stated(self) -> bool:
        """Whether its time is a date from a file. The memory's own clock has microseconds."""
        return not self.is_direct and self.time % SECOND == 0


@dataclass
class Outcome:
    times: dict[int, int | None] = field(default_factory=dict)  # by row; None leaves it out
    records: list[Claim] = field(default_factory=list)  # for the table `history`
    conflicts: list[Conflict] = field(default_factory=list)
    revived: int = 0
    repeated: int = 0  # rows that were left out since they only repeat a correction


def decide(
    records: Sequence[Claim], rows: Sequence[StagedPair], now: int, file_dates: Mapping[int, int]
) -> Outcome:
    """Decide the times of one source's pairs. `file_dates` are from the files' last import."""
    history, outcome = _SourceHistory(records, now, file_dates), Outcome()
    grouped: dict[int, dict[int, list[StagedPair]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        grouped[digest(row.text.context)][row.file].append(row)
    for context, files in grouped.items():
        claims = {file: history.claims(context, its, outcome) for file, its in files.items()}
        _compare(history, context, claims, outcome)
    return outcome


class _SourceHistory:
    """What the memory knew of a source before the import."""

    def __init__(self, records: Sequence[Claim], now: int, file_dates: Mapping[int, int]) -> None:
        self._now, self._file_dates = now, file_dates
        self.by_context: dict[int, list[Claim]] = defaultdict(list)
        self._by_file: dict[tuple[int, int], dict[int, Claim]] = defaultdict(dict)
        self._first: dict[int, int] = {}  # the earliest time of each target
        self._latest: dict[tuple[int, int], int] = {}  # by context and target
        self._in_period: dict[tuple[int, int, int], int] = {}  # by context, length and start
        self.winners: dict[int, Claim] = {}  # by context
        for each in sorted(records, key=lambda record: record.age):
            self.by_context[each.context].append(each)
            self._by_file[each.context, each.file][each.target] = each
            self._first.setdefault(each.target, each.time)
            self._latest[each.context, each.target] = each.time
            for length in 1, SECOND, MINUTE:
                self._in_period[each.context, length, each.time // length * length] = each.time
            if each.text:
                self.winners[each.context] = each
        self.newest = _newest(self.winners.values())
        self._times = {each.time for each in records}
        self._overruled = self._overruled_contexts()
        self._corrected = {(r.context, r.target) for r in records if self._is_corrected(r)}
        self._corrected_anywhere = {target for _, target in self._corrected}
        self._in_use = {each.target for each in self.winners.values() if not self._yields(each)}

    def claims(self, context: int, rows: Sequence[StagedPair], outcome: Outcome) -> list[Claim]:
        """One file's claims for a context after the import. It also records the rows' times."""
        before = self._by_file[context, rows[0].file]
        previous = max(before.values(), key=lambda r: (r.is_last, r.age), default=None)
        last = max(rows, key=lambda row: (row.date or self._now, row.number))
        after = {t: replace(r, is_held=False, is_last=False) for t, r in before.items()}
        for row in sorted(rows, key=lambda row: (row.date or self._now, row.number)):
            target = row.text.digests[1]
            replaced = previous if row is last and previous and previous.target != target else None
            time, is_stored = self._time(row, context, target, before.get(target), replaced)
            outcome.times[row.number] = time if is_stored else None
            text = row.text if is_stored else None
            if (known := after.get(target)) and known.text and text:
                time, text = max(time, known.time), text._replace(order=known.text.order)
            after[target] = Claim(
                context, target, row.file, time, row.date, True, row is last, text
            )
            if not is_stored and (used := self.winners.get(GENERAL, self.newest)):
                if used.target == target:
                    outcome.repeated += 1
                else:
                    outcome.conflicts.append(_conflict(used, row.text))
        records = [*after.values()]
        first = records[0]
        if len(records) > 1 or not first.text or first.date not in (None, first.time) or before:
            outcome.records += records
        return records

    def _time(
        self, row: StagedPair, context: int, target: int, own: Claim | None, replaced: Claim | None
    ) -> tuple[int, bool]:
        """A pair's time, and whether to store it. `replaced` is the file's previous claim."""
        winner = self.winners.get(context)
        is_corrected = (GENERAL, target) in self._corrected or (
            context == GENERAL and target in self._corrected_anywhere
        )
        date = row.date if row.date is not None and row.date <= self._now else None
        seen = self._latest.get((context, target))
        general = self._latest.get((GENERAL, target), 0)
        is_copy = general >= (date or 0) and not (own and own.text)
        if is_copy and winner and context in self._overruled and general > winner.time:
            return general, False  # The catalog has only caught up with a correction.
        if seen is not None:
            is_return = replaced is not None and seen <= self._latest[context, replaced.target]
        else:
            is_return = replaced is not None and (winner is not None or general < replaced.time)
            if is_corrected or not winner:
                seen = self._first.get(target)
        is_redated = date is not None and not (own and own.date == date) and date > (seen or 0)
        if seen is None or is_return or is_redated:
            return self._time_of_decision(row, context, date, replaced), True
        if own and own.text:
            return own.time, True
        if row.revised and not own and winner and self._has_only_dates(context, seen):
            return row.revised, True
        time = min(own.time if own else self._first[target], seen if date is None else date)
        if winner:
            return (time if winner.target == target else min(time, winner.time - 1)), True
        is_corrected = is_corrected or (context, target) in self._corrected
        return time, target in self._in_use or not is_corrected

    def _time_of_decision(
        self, row: StagedPair, context: int, date: int | None, replaced: Claim | None
    ) -> int:
        now = self._now + row.number
        if date is not None:
            if row.is_exported and self._has_exported(context, date):
                return now
            length, earlier = 1 if date % SECOND else SECOND, replaced.date if replaced else None
        elif row.revised is not None:
            date, length, earlier = row.revised, MINUTE, self._file_dates.get(row.file)
        else:
            return now
        if replaced and earlier in (None, date):  # It was edited, and its date was left as it was.
            return now
        # A coarse date is taken to come after what the memory saw within that minute or second.
        within = self._in_period.get((context, length, date // length * length))
        follows = [within] if within != date else []
        if replaced and earlier is not None and earlier < date:
            follows.append(replaced.time)
        return max([date, *(time + 1 for time in follows if time is not None)])

    def _has_exported(self, context: int, date: int) -> bool:
        """Whether a row with this date is one of the memory's own."""
        return date in self._times or (context, SECOND, date) in self._in_period

    def _has_only_dates(self, context: int, since: int) -> bool:
        """If not, a catalog whose date was merely renewed could undo a correction."""
        others = (r for each in {context, GENERAL} for r in self.by_context.get(each, ()))
        return all(each.is_stated for each in others if each.time >= since)

    def _overruled_contexts(self) -> set[int]:
        """The contexts for which exact matching takes a correction that has no context."""
        typed = _newest(each for each in self.by_context.get(GENERAL, ()) if each.is_direct)
        earlier = [each for each in self.winners.values() if typed and each.age < typed.age]
        if len({each.target for each in earlier}) != 1:
            return set()
        return {r.context for r in earlier if r.text and r.text.context == r.text.name}

    def _is_corrected(self, record: Claim) -> bool:
        """Whether a person put another translation in its place."""
        own = self.winners.get(record.context)
        later = own or self.winners.get(GENERAL, self.newest)
        if own and own.target == record.target:
            return self._yields(own) and self.winners[GENERAL].target != own.target
        if later is None or later.target == record.target or later.time < record.time:
            return False
        return later.is_direct or record.text is None or not record.is_held

    def _yields(self, record: Claim) -> bool:
        """Whether it has a catalog key, and is older than a typed pair without a context."""
        general, text = self.winners.get(GENERAL), record.text
        is_keyed = text is not None and text.context is not None and text.context == text.name
        return is_keyed and general is not None and general.is_direct and general.age > record.age


def _compare(
    history: _SourceHistory, context: int, claims: dict[int, list[Claim]], outcome: Outcome
) -> None:
    """Record where origins now disagree. `claims` has those of each file of the import."""
    others = [each for each in history.by_context[context] if each.file not in claims]
    winner = _newest([*others, *(each for its in claims.values() for each in its)])
    if winner is None:
        return
    losers = [_newest(each for each in its if each.is_held) for its in claims.values()]
    if (before := history.winners.get(context)) and before.target != winner.target:
        losers.append(_newest(r for r in others if r.target == before.target and r.is_held))
        outcome.revived += any(
            r.text and r.target == winner.target for r in history.by_context[context]
        )
    distinct = {
        each.target: each.text
        for each in losers
        if each and each.text and each.target != winner.target and _compete(each, winner)
    }
    outcome.conflicts += [_conflict(winner, text) for text in distinct.values()]


def _compete(first: Claim, second: Claim) -> bool:
    """Whether two claims are about one source: "of" and " of " may each have a translation."""
    spellings = {margins(each.text.source) for each in (first, second) if each.text}
    return len(spellings) == 1 or first.is_direct or second.is_direct


def _newest(records: Iterable[Claim]) -> Claim | None:
    return max((each for each in records if each.text), key=lambda r: r.age, default=None)


def _conflict(used: Claim, other: OriginPair) -> Conflict:
    assert used.text is not None
    target, origin = used.text.target, str(used.text.origin)
    return Conflict(other.source, other.context, target, origin, other.target, str(other.origin))
