"""Filling the untranslated units of a file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from omoide.core.entries import Sides
from omoide.core.errors import InputError, LanguageError
from omoide.core.progress import Progress, silent
from omoide.core.results import Request, Translation
from omoide.formats.catalogs.catalog import Fill, Form, Unit, UnwritableError
from omoide.formats.catalogs.opening import is_same_file, open_catalog, stated_languages
from omoide.formats.files import atomic_output
from omoide.formats.inputs import catalog_format
from omoide.memory.memory import StrPath
from omoide.memory.stack import Memories
from omoide.tasks.fill_languages import settle
from omoide.tasks.fill_report import Action, FilledUnit, FillReport
from omoide.tasks.own_memory import credited, temporary_memory
from omoide.tasks.translate import Translator, open_memories
from omoide.text.languages import base
from omoide.text.validity import mismatches


def fill(
    input: StrPath,
    output: StrPath | None,
    memory: Memories = None,
    *,
    dry_run: bool = False,
    languages: Sides | None = None,
    context: str | None = None,
    progress: Progress = silent,
    **translator_options: Any,
) -> FillReport:
    """Translate what a file lacks, and write it whole to `output`, which may be the input.

    A dry run loads no model, writes nothing and needs no output. `context` is for the units that
    have none. The other options are those of `Translator`.
    """
    path, destination = Path(input), None if output is None else Path(output)
    catalog = open_catalog(path, destination)
    if destination is None and not dry_run:
        raise InputError(
            f"{path} is filled as a whole; pass -o with a file to write, or --dry-run."
        )
    languages = settle(languages or (None, None), stated_languages(catalog, path, destination))
    model = translator_options.get("model")
    memories = [*chain(*open_memories(memory, model, languages, progress))]
    if any(is_same_file(each.path, destination) for each in memories):
        raise InputError(f"{destination} is the memory in use; drop it from --memory.")
    pairs = [pair for pair in catalog.pairs() if pair.source.strip() and pair.target.strip()]
    with ExitStack() as stack:
        own = stack.enter_context(temporary_memory(pairs))
        # Without any memory, a translator would load its model at once.
        stacked = [own, *memories] if pairs or (dry_run and not memories) else memories
        translator = Translator(
            stacked, languages=languages, progress=progress, **translator_options
        )
        units = catalog.units(_target_language(translator.languages, path))
        stream = None
        if destination and not dry_run:
            _make_language_folder(destination, translator.languages[1])
            stream = stack.enter_context(atomic_output(destination))
        trusted = not translator_options.get("raw")
        done: dict[Unit, FilledUnit] = {}
        with progress("Matching" if dry_run else "Translating", len(units)) as advance:
            for unit, answers in _answers(translator, units, context, dry_run):
                answers = [credited(each, own, destination or path) for each in answers]
                done[unit] = _judged(unit, answers, context, dry_run, trusted)
                advance(1)
        if stream:
            stream.write(catalog.render(dict(_fills(done))))
    written = None if dry_run else destination
    return FillReport(path, written, translator.languages, len(pairs), tuple(done.values()))


def _target_language(languages: Sides, path: Path) -> str:
    source, target = languages
    if catalog_format(path) == "text":  # Its lines are translated as any text is, with defaults.
        return target or ""
    if not target:
        raise LanguageError(f"Nothing says what to translate {path} into; pass --to.")
    if source == target:
        raise LanguageError(
            f"{path} would be translated from {source} into {target}; "
            "correct the language that it states, or pass another with --from or --to."
        )
    return target


def _make_language_folder(output: Path, language: str | None) -> None:
    """A new language needs `values-de/` or `de/LC_MESSAGES/`. Other missing folders are slips."""
    missing = [folder.name for folder in output.parents if not folder.exists()]
    if missing and language and base(language) in re.split("[-_+.]", missing[-1]):
        output.parent.mkdir(parents=True, exist_ok=True)


def _request(form: Form, context: str | None) -> Request:
    return replace(form.request, context=form.request.context or context)


def _answers(
    translator: Translator, units: Sequence[Unit], context: str | None, dry_run: bool
) -> Iterator[tuple[Unit, list[Translation]]]:
    requests = (_request(form, context) for unit in units for form in unit.forms)
    matched = (
        Translation(r.text, "", (), translator.match(r.text, r.context), (), ()) for r in requests
    )
    answers = matched if dry_run else translator.stream(requests)
    return ((unit, list(islice(answers, len(unit.forms)))) for unit in units)


def _judged(
    unit: Unit, answers: Sequence[Translation], context: str | None, dry_run: bool, trusted: bool
) -> FilledUnit:
    pairs = list(zip(unit.forms, answers, strict=True))
    faults = [] if dry_run else [f for form, a in pairs for f in faults_of(unit, form, a.text)]
    warnings = [*faults, *unit.warnings, *(each for answer in answers for each in answer.warnings)]
    exact = all(_is_approved(answer, _request(form, context)) for form, answer in pairs)
    action: Action = "review"
    if dry_run or faults:
        action = "planned" if dry_run else "skipped"
    elif exact and trusted and not warnings and not unit.needs_review:
        action = "approved"
    return FilledUnit(
        unit.line,
        unit.key,
        unit.forms[0].request.context,
        action,
        tuple(form.name for form in unit.forms if form.name),
        tuple(answers),
        tuple(dict.fromkeys(warnings)),
    )


def faults_of(unit: Unit, form: Form, text: str) -> list[str]:
    """Why a translation must not be written."""
    if not text.strip():
        return ["The translation is empty."]
    syntaxes = unit.syntaxes or [None]
    if wrong := [
        each for syntax in syntaxes for each in mismatches(form.request.text, text, syntax)
    ]:
        return wrong
    try:
        form.check(text)
    except UnwritableError as error:
        return [str(error)]
    return []


def _is_approved(answer: Translation, request: Request) -> bool:
    """Whether the text is an exact match's, and not one that was meant for another context."""
    match = answer.match
    return (match is not None and match.score == 1) and any(
        (entry.id, entry.memory) == (match.id, match.memory)
        and entry.context in (None, request.context)
        for entry in answer.entries
    )


def _fills(done: dict[Unit, FilledUnit]) -> Iterator[tuple[Unit, Fill]]:
    for unit, outcome in done.items():
        if outcome.action != "skipped":
            forms = zip(unit.forms, outcome.translations, strict=True)
            texts = {form.name: translation.text for form, translation in forms}
            yield unit, Fill(texts, outcome.action == "approved")
