"""The times that an import gives the pairs of one source, and so which translation is used.

The latest decision of a person wins. A pair in a file is a decision if

- the memory has never seen that translation,
- its unit is dated later than the memory has seen it,
- its catalog is new, and only the dates that other files state speak against it, or
- the file has gone back to it since its last import.

Any other pair is a copy, which is stored so that it changes no exact match.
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
    """The whitespace before and after it."""
    return source[: len(source) - len(source.lstrip())], source[len(source.rstrip()) :]


class Text(NamedTuple):
    """A pair as one origin has it."""

    order: int  # It breaks ties, as an entry's id does.
    source: str
    target: str
    context: str | None
    name: str | None
    origin: Origin

    @property
    def digests(self) -> tuple[int, int]:
        """Of its context and its target."""
        return digest(self.context), digest(wording(self.target))


class Row(NamedTuple):
    """A pair of the import."""

    number: int
    file: int
    text: Text
    date: int | None  # of its unit
    revised: int | None  # the date of its file, if that tells when the pair was written
    is_exported: bool  # whether omoide wrote `date`, which an edit then leaves as it is


@dataclass(frozen=True, slots=True)
class Record:
    """What one origin has said: a translation for a context. Both are digests."""

    context: int
    target: int
    file: int
    time: int
    date: int | None  # as its unit stated it
    is_held: bool = True  # whether the file still had it at its last import
    is_last: bool = False  # whether it was the file's last word then
    text: Text | None = None  # None where the memory has no entry for it

    @property
    def age(self) -> tuple[int, int, bool]:
        """The greatest is the newest. A typed pair outranks its own copy in an export."""
        return self.time, self.text.order if self.text else 0, self.is_direct

    @property
    def is_direct(self) -> bool:
        return self.text is not None and self.text.origin.file is None

    @property
    def is_stated(self) -> bool:
        """Whether its time is a date from a file. The memory's own clock has microseconds."""
        return not self.is_direct and self.time % SECOND == 0


@dataclass
class Verdict:
    times: dict[int, int | None] = field(default_factory=dict)  # by row; None leaves it out
    records: list[Record] = field(default_factory=list)  # those that origins alone cannot tell
    conflicts: list[Conflict] = field(default_factory=list)
    revived: int = 0
    repeated: int = 0  # rows that were left out since they only repeat a correction


def decide(
    records: Sequence[Record], rows: Sequence[Row], now: int, file_dates: Mapping[int, int]
) -> Verdict:
    """`file_dates` are those that the files stated at their last import."""
    past, verdict = _Past(records, now, file_dates), Verdict()
    grouped: dict[int, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        grouped[digest(row.text.context)][row.file].append(row)
    for context, files in grouped.items():
        said = {file: past.said(context, its, verdict) for file, its in files.items()}
        _compare(past, context, said, verdict)
    return verdict


class _Past:
    """What the memory knew of a source before the import."""

    def __init__(self, records: Sequence[Record], now: int, file_dates: Mapping[int, int]) -> None:
        self._now, self._file_dates = now, file_dates
        self.by_context: dict[int, list[Record]] = defaultdict(list)
        self._by_file: dict[tuple[int, int], dict[int, Record]] = defaultdict(dict)
        self._first: dict[int, int] = {}  # the earliest time of each target
        self._latest: dict[tuple[int, int], int] = {}  # by context and target
        self._in_period: dict[tuple[int, int, int], int] = {}  # by context, length and start
        self.winners: dict[int, Record] = {}  # by context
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
        self._overruled = self._overruled_keys()
        self._corrected = {(r.context, r.target) for r in records if self._is_corrected(r)}
        self._corrected_anywhere = {target for _, target in self._corrected}
        self._in_use = {each.target for each in self.winners.values() if not self._yields(each)}

    def said(self, context: int, rows: Sequence[Row], verdict: Verdict) -> list[Record]:
        """One file's records for a context after the import. It enters the rows' times."""
        before = self._by_file[context, rows[0].file]
        previous = max(before.values(), key=lambda r: (r.is_last, r.age), default=None)
        last = max(rows, key=lambda row: (row.date or self._now, row.number))
        after = {t: replace(r, is_held=False, is_last=False) for t, r in before.items()}
        for row in sorted(rows, key=lambda row: (row.date or self._now, row.number)):
            target = row.text.digests[1]
            replaced = previous if row is last and previous and previous.target != target else None
            time, is_stored = self._time(row, context, target, before.get(target), replaced)
            verdict.times[row.number] = time if is_stored else None
            text = row.text if is_stored else None
            if (known := after.get(target)) and known.text and text:
                time, text = max(time, known.time), text._replace(order=known.text.order)
            after[target] = Record(
                context, target, row.file, time, row.date, True, row is last, text
            )
            if not is_stored and (used := self.winners.get(GENERAL, self.newest)):
                if used.target == target:
                    verdict.repeated += 1
                else:
                    verdict.conflicts.append(_conflict(used, row.text))
        records = [*after.values()]
        first = records[0]
        if len(records) > 1 or not first.text or first.date not in (None, first.time) or before:
            verdict.records += records
        return records

    def _time(
        self, row: Row, context: int, target: int, own: Record | None, replaced: Record | None
    ) -> tuple[int, bool]:
        """Its time, and whether it can be stored. `replaced` is the file's earlier last word."""
        winner = self.winners.get(context)
        is_corrected = (GENERAL, target) in self._corrected or (
            context == GENERAL and target in self._corrected_anywhere
        )
        date = row.date if row.date is not None and row.date <= self._now else None
        seen = self._latest.get((context, target))
        general = self._latest.get((GENERAL, target), 0)
        is_copy = general >= (date or 0) and not (own and own.text)
        if is_copy and winner and context in self._overruled and general > winner.time:
            return general, False  # The key has only caught up with a correction.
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
        self, row: Row, context: int, date: int | None, replaced: Record | None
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
        rivals = (r for each in {context, GENERAL} for r in self.by_context.get(each, ()))
        return all(each.is_stated for each in rivals if each.time >= since)

    def _overruled_keys(self) -> set[int]:
        """The contexts for which exact matching takes a correction that has no context."""
        typed = _newest(each for each in self.by_context.get(GENERAL, ()) if each.is_direct)
        earlier = [each for each in self.winners.values() if typed and each.age < typed.age]
        if len({each.target for each in earlier}) != 1:
            return set()
        return {r.context for r in earlier if r.text and r.text.context == r.text.name}

    def _is_corrected(self, record: Record) -> bool:
        """Whether a person put another translation in its place."""
        own = self.winners.get(record.context)
        later = own or self.winners.get(GENERAL, self.newest)
        if own and own.target == record.target:
            return self._yields(own) and self.winners[GENERAL].target != own.target
        if later is None or later.target == record.target or later.time < record.time:
            return False
        return later.is_direct or record.text is None or not record.is_held

    def _yields(self, record: Record) -> bool:
        """Whether it is a key's, and older than a pair that was typed in without a context."""
        general, text = self.winners.get(GENERAL), record.text
        is_keyed = text is not None and text.context is not None and text.context == text.name
        return is_keyed and general is not None and general.is_direct and general.age > record.age


def _compare(past: _Past, context: int, said: dict[int, list[Record]], verdict: Verdict) -> None:
    """Note where origins disagree now. `said` has the records of each file of the import."""
    others = [each for each in past.by_context[context] if each.file not in said]
    winner = _newest([*others, *(each for its in said.values() for each in its)])
    if winner is None:
        return
    losers = [_newest(each for each in its if each.is_held) for its in said.values()]
    if (before := past.winners.get(context)) and before.target != winner.target:
        losers.append(_newest(r for r in others if r.target == before.target and r.is_held))
        verdict.revived += any(
            r.text and r.target == winner.target for r in past.by_context[context]
        )
    distinct = {
        each.target: each.text
        for each in losers
        if each and each.text and each.target != winner.target and _compete(each, winner)
    }
    verdict.conflicts += [_conflict(winner, text) for text in distinct.values()]


def _compete(first: Record, second: Record) -> bool:
    """Where files have both "of" and " of ", each keeps its own translation."""
    spellings = {margins(each.text.source) for each in (first, second) if each.text}
    return len(spellings) == 1 or first.is_direct or second.is_direct


def _newest(records: Iterable[Record]) -> Record | None:
    return max((each for each in records if each.text), key=lambda r: r.age, default=None)


def _conflict(used: Record, other: Text) -> Conflict:
    assert used.text is not None
    target, origin = used.text.target, str(used.text.origin)
    return Conflict(other.source, other.context, target, origin, other.target, str(other.origin))
