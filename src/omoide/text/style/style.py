"""Learning a style from the pairs of memories, and giving it to a translation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from omoide.core.entries import Sides
from omoide.text.checks.faults import Checked, Fault
from omoide.text.languages import base
from omoide.text.style import typography
from omoide.text.style.address.clauses import Clause, Edit, UnsureError, Word, clauses_of, prose
from omoide.text.style.address.english import English, Scorer
from omoide.text.style.address.languages import ADDRESSES, Address, Formality
from omoide.text.style.typography import Observation, Typography
from omoide.text.syntax.placeholders import find_placeholders
from omoide.text.traced import Traced

FEWEST_ENTRIES = 2  # that must agree on a preference
FORM_MAJORITY = 0.75  # of the entries that address the reader
MARK_MAJORITY = 0.55  # Any one mark is better than a mixture, so less will do.
LONGEST = 2000  # characters of a text that is looked at


@dataclass(frozen=True)
class Style:
    """A form of address and a typography. The default changes nothing."""

    languages: Sides = (None, None)
    formality: Formality | None = None
    typography: Typography = field(default_factory=Typography)
    # In a formal memory, "Zeige die Hilfe." describes an option, and is no du to be changed.
    heeds_commands: bool = False

    @classmethod
    def of(
        cls,
        languages: Sides,
        memories: Sequence[Counter[Observation]],
        formality: Formality | None = None,
    ) -> "Style":
        """Take each preference from the first memory that shows one. `formality` overrides."""
        address = address_of(languages)
        forms = [_form(address, counts) for counts in memories] if address else []
        answers = {q: a for counts in reversed(memories) for q, a in _majorities(counts).items()}
        heeds_commands = "informal" in forms or (bool(formality) and "formal" not in forms)
        formality = formality or next(filter(None, forms), None)
        return cls(languages, formality, Typography(answers), heeds_commands)

    def apply(self, source: str, result: Checked, scores: Scorer | None = None) -> Checked:
        """Restyle a sentence's translation. A wrong form of address that remains is a fault."""
        output, address = result.output, address_of(self.languages)
        if max(len(source), len(output.text)) > LONGEST:
            return result
        if address and self.formality:
            attested = " ".join(entry.target for entry in output.entries())
            english = replace(_english(self.languages, source), scores=scores, attested=attested)
            output, faults = self._addressed(address, self.formality, english, output)
            result = result.with_faults(faults)
        return replace(result, output=_edited(output, self.typography.edits(source, output.text)))

    def _addressed(
        self, address: Address, form: Formality, source: English, output: Traced
    ) -> tuple[Traced, list[Fault]]:
        """Rewrite all of a sentence or none of it."""
        other: Formality = "informal" if form == "formal" else "formal"

        def wrong_words(clauses: Sequence[Clause]) -> list[Word]:
            wrong = address.words[other](source, clauses)
            heeds_commands = form == "formal" and self.heeds_commands
            return wrong or (address.commands(source, clauses) if heeds_commands else [])

        clauses = _clauses(output)
        if source.text and (form == "informal" or address.words["informal"](source, clauses)):
            mended = _edited(output, address.mend(source, clauses))
            output, clauses = mended, clauses if mended is output else _clauses(mended)
        wrong = wrong_words(clauses)
        if wrong and source.text and form in address.rewriters:
            with suppress(UnsureError):
                rewritten = _edited(output, address.rewriters[form](source, clauses))
                after = _clauses(rewritten)
                if rewritten is not output and not address.words[other](source, after):
                    output, clauses, wrong = rewritten, after, []
        faults = [
            Fault("formality", f"“{word.text}” is {other}, and the address should be {form}.")
            for word in wrong[:1]
        ]
        faults += [
            Fault("agreement", f"No verb agrees with “{word.text}”.")
            for word in address.without_verb(source, clauses)[:1]
        ]
        return output, faults


def _clauses(output: Traced) -> list[Clause]:
    return clauses_of(prose(output.text))


def address_of(languages: Sides) -> Address | None:
    return ADDRESSES.get(base(languages[1] or ""))


def observe(languages: Sides, source: str, target: str) -> set[Observation]:
    """What one pair shows of its memory's style."""
    source, target = source[:LONGEST], target[:LONGEST]
    if source == target:  # It is not translated.
        return set()
    found = typography.observe(source, target, is_french=base(languages[1] or "") == "fr")
    if address := address_of(languages):
        english, clauses = _english(languages, source), clauses_of(prose(target))
        forms = [form for form, find in address.words.items() if find(english, clauses)]
        if not forms and address.commands(english, clauses):
            found.add(("address", "command"))
        found |= {("address", form) for form in forms}
    return found


def _english(languages: Sides, source: str) -> English:
    return English(prose(source) if base(languages[0] or "en") == "en" else "")


def _form(address: Address, counts: Counter[Observation]) -> Formality | None:
    """Imperatives support the informal pronouns, but never outvote the formal ones."""
    formal, informal, commands = (counts["address", k] for k in ("formal", "informal", "command"))
    if informal >= formal and (informal or address.commands_tell):
        informal += commands
    if max(formal, informal) < max(FEWEST_ENTRIES, FORM_MAJORITY * (formal + informal)):
        return None
    return "formal" if formal > informal else "informal"


def _majorities(counts: Counter[Observation]) -> dict[str, object]:
    votes: dict[str, Counter[object]] = defaultdict(Counter)
    for (question, answer), count in counts.items():
        votes[question][answer] = count
    return {
        question: answer
        for question, answers in votes.items()
        for answer, count in answers.most_common(1)
        if question != "address" and count >= max(FEWEST_ENTRIES, MARK_MAJORITY * answers.total())
    }


def _edited(output: Traced, edits: Iterable[Edit]) -> Traced:
    """Make the edits, or none if they would change a placeholder.

    New words come from no entry. A mark takes the origin of the character beside it.
    """
    parts, done = [], 0
    for start, end, text in sorted(set(edits)):
        if start >= done and output.text[start:end] != text:
            is_word = any(map(str.isalpha, text))
            parts += [
                output[done:start],
                Traced.of(text, None if is_word else output.origins[start]),
            ]
            done = end
    edited = Traced.join([*parts, output[done:]]) if parts else output
    return edited if not parts or _placeholders(edited) == _placeholders(output) else output


def _placeholders(output: Traced) -> list[str]:
    return [each.text for each in find_placeholders(output.text)]
