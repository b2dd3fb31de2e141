"""The commands with their flags and JSON, and the methods with their options."""

import json
from dataclasses import fields
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from releases.in_process import OMOIDE, records
from releases.shapes import shape

from omoide import OmoideError
from omoide.methods.registry import METHODS, options_class, with_options


def commands(command=OMOIDE, name="omoide"):
    yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


def flags():
    for name, command in commands():
        hints = get_type_hints(command.callback) if command.params else {}
        for place, each in enumerate(command.params, 1):
            is_argument = each.param_type_name == "argument"
            spelling = " ".join([*each.opts, *each.secondary_opts])
            hint = hints[each.name]
            while get_args(hint):  # Past lists and None; typer's own types vary by its version.
                hint = get_args(hint)[0]
            notes = [
                hint.__name__,
                "repeated" * (each.multiple or each.nargs == -1),
                "required" * each.required,
                "" if each.default is None or each.default is False else f"default {each.default}",
                f"or ${each.envvar}" if each.envvar else "",
            ]
            label = f"argument {place}" if is_argument else spelling
            yield f"command {name}", f"{label}: {', '.join(filter(None, notes))}"


def methods():
    for name, listing in METHODS.items():
        for task in listing.options:
            with pytest.raises(OmoideError) as refusal:  # It lists what --set takes.
                with_options(name, task, ["?"])
            settable = str(refusal.value).partition("choose from ")[2].rstrip(".").split(", ")
            options = [each for each in fields(options_class(name, task)) if each.name in settable]
            for line in [f"--set {each.name}={each.default}" for each in options] or ["no options"]:
                yield f"method {name}, to {task}", line


def outputs(samples):
    """Inputs are such that each field has a value, whatever the random models make of them."""
    translator = "-m", "pairs", "--model", samples.translator, "--engine", "torch"
    completer = "-m", "passages", "--model", samples.completer, "--engine", "torch"
    finder = "-m", "passages", "--retriever", samples.retriever, "--engine", "torch"
    reader = "--model", samples.reader, "--no-abstain", "--no-rerank"
    nearest = "--method", "knn-lm", "-k", 1, "--tau", 1, "--lambda", 0.9
    tiny = [f"--set={each}" for each in ("layers=1", "width=8", "heads=1", "merges=10")]
    Path("en.json").write_text(json.dumps({"a": samples.source}))
    runs = [
        ("add", "pairs", "pairs.jsonl", "--to", "de"),
        ("add", "pairs", "pairs.jsonl"),
        ("add", "passages", "documents"),
        ("add", "corrections", "corrections.jsonl", "--from", "en", "--to", "en"),
        ("add", "passages", "--text", "Try again"),
        ("remove", "passages", 3),
        ("export", "pairs"),
        ("export", "passages"),
        ("export", "pairs", "-o", "export.tmx"),
        ("index", "passages", "--method", "bm25"),
        ("index", "passages", "--retriever", samples.retriever, "--engine", "torch"),
        ("index", "pairs", "--method", "fuzzy"),
        ("info", "passages"),
        ("info", "pairs"),
        ("translate", samples.source, *translator, "--nbest", 2),
        ("translate", "-i", "app.po", "-o", "de.po", *translator),
        ("translate", "-i", "app.po", *translator, "--dry-run"),
        ("translate", "-i", "en.json", "-o", "de.json", "-m", "pairs", "--method", "fuzzy"),
        ("approve", "de.json"),
        ("evaluate", *translator, "--method", "fuzzy", "--sample", 2, "--glossary", "terms.csv"),
        ("evaluate", "beir", "--method", "bm25"),
        ("tune", "dev.jsonl", *translator),
        ("correct", "-i", "mistakes.jsonl", "-m", "corrections", *translator[2:]),
        ("search", "-i", "queries.jsonl", *finder),
        ("search", "door", "-m", "pairs"),
        ("ask", "-i", "queries.jsonl", *finder, *reader),
        ("inspect", "door window", *finder),
        ("complete", "Open", *completer, *nearest, "--max-length", 3, "--nbest", 2),
        ("complete", "Open", *completer, *nearest, "--max-length", 3, "--trace", "trace.jsonl"),
        ("perplexity", "passages.jsonl", *completer, *nearest),
        ("train", "dpe", "-m", "pairs", "-o", "dpe", "--steps", 1, *tiny),
        ("train", "neighbor-edit", "-m", "pairs", "-o", "editor", "--steps", 1, *tiny),
        ("translate", samples.source, "-m", "pairs", "--model", "editor", "--raw"),
        ("segment", "-i", "dev.jsonl", "--model", "dpe"),
        ("ngram build", "pairs.jsonl", "-o", "model.arpa"),
        ("ngram score", "model.arpa", samples.source),
        ("methods",),
    ]
    printing = {name for name, its in commands() if any("--json" in p.opts for p in its.params)}
    assert printing == {f"omoide {name}" for name, *_ in runs}, "Each needs a run here."
    for name, *arguments in runs:
        for record in records(*name.split(), *arguments):
            yield from ((f"json omoide {name}", line) for line in shape(record))
    for step in Path("trace.jsonl").read_text("utf-8").splitlines():
        yield from (("json --trace", line) for line in shape(json.loads(step)))
