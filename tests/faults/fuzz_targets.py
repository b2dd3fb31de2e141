"""One function for each format, which puts any bytes through all that reads or fills it.

An input may have several parts between lines of `=====`: a catalog and its earlier output, the
members of a ZIP, the pages of a PDF, or a text and its translation.
"""

import io
from contextlib import contextmanager, suppress
from dataclasses import astuple
from functools import partial

import sample_documents
from faults.fuzz_catalog_seeds import BILINGUAL, MONOLINGUAL
from faults.office_files import workbook, zipped

from omoide.core.entries import Languages
from omoide.core.errors import OmoideError
from omoide.formats import inputs, pairs, questions
from omoide.formats.catalogs.catalog import Fill, UnwritableError
from omoide.formats.catalogs.opening import open_catalog
from omoide.formats.importing import kinds, parallel
from omoide.formats.plain_text import passages as prose
from omoide.formats.registry import format_of
from omoide.methods.ngrams.arpa import read_arpa, write_arpa
from omoide.text.checks.faults import Attempt, check
from omoide.text.checks.masking import mask, mask_pair
from omoide.text.segmentation import sentences, wrapping
from omoide.text.syntax import icu_branches as choices
from omoide.text.syntax.accelerators import find_accelerator, insertion
from omoide.text.syntax.definitions.icu import read_choice
from omoide.text.syntax.placeholders import find_placeholders
from omoide.text.syntax.plurals import count_placeholder
from omoide.text.syntax.validity import mismatches
from omoide.text.traced import Traced

SEAM = b"\n=====\n"

WORD_MEMBERS = ("word/document.xml", "word/styles.xml", "word/footnotes.xml", "_rels/.rels")


@contextmanager
def _no_refusal(what):
    try:
        yield
    except OmoideError as error:
        raise AssertionError(f"{what} is refused") from error


def _saved(path, data):
    path.write_bytes(data)
    return path


def _drain(read, *arguments):
    """Whatever is read must be fit to store, as half a character is not."""
    with suppress(OmoideError):
        for unit in read(*arguments):
            for value in [unit] if isinstance(unit, str) else astuple(unit):
                str(value).encode()


def _pairs(path):
    _drain(pairs.read_pairs, path, None)
    _drain(pairs.read_pairs, path, Languages("en", "de"))
    with suppress(OmoideError):
        pairs.declared_languages(path, None, "de")


def _passages(path):
    """In this process, so that coverage guides the fuzzer and a crash is seen as one."""
    parser = format_of(path).load("passages")
    _drain(parser.read_passages if path.stat().st_size % 4 else parser.read_documents, path)


def _fills(units, turn):
    """Some units fail, some are approved, and some have their words, and so their tags, turned."""
    for number, unit in enumerate(units, turn):
        texts = {}
        for form in unit.forms:
            words = form.request.text.split(" ")[:: -1 if number % 4 == 0 else 1]
            texts[form.name] = " ".join(words) + " ä'\"<&\\\n€" * (number % 2)
        with suppress(UnwritableError):
            for form in unit.forms:
                form.check(texts[form.name])
            if number % 5:
                yield unit, Fill(texts, approved=number % 3 == 0)


def _fill(path, output, turn):
    catalog = open_catalog(path, output)
    catalog.languages()
    _drain(catalog.pairs)
    units = catalog.units(("de", "ru", "ja")[turn % 3])
    output.write_bytes(catalog.render(dict(_fills(units, turn))))


def _catalog(data, path):
    """Fills it twice, so that the second time meets the work of the first."""
    source, _, earlier = data.partition(SEAM)
    output = _saved(path.with_stem("output"), earlier)
    with suppress(OmoideError):
        for turn in (len(data), len(data) + 3):
            _fill(_saved(path, source), output, turn)
            with _no_refusal("What was written"):
                open_catalog(output, None)


def bilingual(name, data, folder):
    _pairs(_saved(folder / name, data))


def bilingual_catalog(name, data, folder):
    _pairs(_saved(folder / name, data.partition(SEAM)[0]))
    _catalog(data, folder / name)


def keyed_catalog(name, data, folder):
    source, _, target = data.partition(SEAM)
    paths = _saved(folder / name, source), _saved(folder / f"other-{name}", target)
    _drain(parallel.read_parallel, *paths)
    _catalog(data, folder / name)


def table(data, folder):
    path = _saved(folder / ("a.csv", "a.tsv", "a.txt")[len(data) % 3], data)
    _pairs(path)
    _drain(questions.read_questions, path)


def json_lines(data, folder):
    path = _saved(folder / "a.jsonl", data)
    _pairs(path)
    _passages(path)
    for read in (
        inputs.read_inputs,
        inputs.read_texts,
        inputs.read_queries,
        questions.read_questions,
    ):
        _drain(read, path)
    with suppress(OmoideError):
        kinds.kind_of(path)


def lines(data, folder):
    keyed_catalog("a.txt", data, folder)
    path = _saved(folder / "a.txt", data)
    _passages(path)
    _drain(inputs.read_lines, io.BytesIO(data))
    with suppress(OmoideError):
        prose.looks_like_table(path)


def markdown(data, folder):
    _passages(_saved(folder / "a.md", data))


def html(data, folder):
    _passages(_saved(folder / "a.html", data))
    _catalog(data, folder / "a.html")


def docx(data, folder):
    if not data.startswith(b"PK"):
        data = zipped(dict(zip(WORD_MEMBERS, data.split(SEAM), strict=False)))
    _passages(_saved(folder / "a.docx", data))


def xlsx(data, folder):
    path = _saved(
        folder / "a.xlsx", data if data.startswith(b"PK") else workbook(*data.split(SEAM))
    )
    _pairs(path)
    _drain(questions.read_questions, path)


def pdf(data, folder):
    if not data.startswith(b"%PDF"):
        data = sample_documents.pdf(*(page.decode("cp1252", "ignore") for page in data.split(SEAM)))
    _passages(_saved(folder / "a.pdf", data))


def arpa(data, folder):
    with suppress(OmoideError):
        read = read_arpa(_saved(folder / "a.arpa", data))
        read.model.log_probs([range(read.model.vocabulary)])
        write_arpa(folder / "b.arpa", read)
        with _no_refusal("What was written"):
            assert read_arpa(folder / "b.arpa").words == read.words


def message(data, folder):
    source, _, target = (part.decode(errors="ignore") for part in data.partition(SEAM))
    for syntax in (None, "c-format", "python-format", "python-brace-format", "gcc-internal-format"):
        mismatches(source, target, syntax)
    for split in (
        sentences.split_lines,
        sentences.split_off_edges,
        sentences.split_at_stops,
        sentences.halve,
        partial(sentences.split_sentences, language="en"),
    ):
        assert "".join(split(source)) == source
    for start, end in wrapping.wrapped_spans(source):
        wrapping.rewrap(Traced.of(target), source[start:end])
    if accelerator := find_accelerator(source, str.isascii):
        insertion(target, accelerator, [source])
    count_placeholder(source)
    for found in find_placeholders(source):
        if found.role == "choice":
            choice = read_choice(found.text)
            variants = choices.variants(choice, "ru", source[: found.start], source[found.end :])
            outputs = [Traced.of(variant.text) for variant in variants]
            choices.assemble(choice, [variant.branch for variant in variants], outputs, share=True)
    masked, (_, masked_target) = mask(source, str.isascii), mask_pair(source, target, str.isascii)
    # A longer text is cut before a model sees it.
    for output in (masked.text, target, masked_target) if len(masked.text + target) < 1000 else ():
        check(Attempt(masked, Traced.of(output), (), (), len(source), len(output)))


TARGETS = {
    "tmx": partial(bilingual, "a.tmx"),
    "xliff": partial(bilingual_catalog, "a.xlf"),
    "tbx": partial(bilingual, "a.tbx"),
    "po": partial(bilingual_catalog, "a.po"),
    "mo": partial(bilingual, "a.mo"),
    "table": table,
    "jsonl": json_lines,
    "m2": partial(bilingual, "a.m2"),
    "lines": lines,
    "markdown": markdown,
    "html": html,
    "docx": docx,
    "xlsx": xlsx,
    "pdf": pdf,
    "json": partial(keyed_catalog, "a.json"),
    "android": partial(keyed_catalog, "a.xml"),
    **{ending: partial(bilingual_catalog, f"a.{ending}") for ending in BILINGUAL},
    **{ending: partial(keyed_catalog, f"a.{ending}") for ending in MONOLINGUAL},
    "arpa": arpa,
    "message": message,
}
