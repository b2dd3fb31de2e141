"""The names that the docs have shown still exist. `names.toml` lists them."""

import inspect
import json
import re
import tomllib
from contextlib import chdir
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_args

import pytest
import tiny_encoders
import tiny_masked
import tiny_models
from releases.in_process import OMOIDE, records, served
from tiny_pairs import PAIRS

import omoide
from omoide.methods.registry import options_class

ROOT = Path(__file__).parents[2]
NAMES = tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))
SOURCE = next(iter(PAIRS))


def listed(text):
    """Reads "a(b c) d" as {"a": {"b", "c"}, "d": set()}."""
    return {name: set(its.split()) for name, its in re.findall(r"([^\s(]+)(?:\(([^)]*)\))?", text)}


def commands(group=OMOIDE):
    for name, each in group.commands.items():
        if hasattr(each, "commands"):
            yield from ((f"{name} {word}", its) for word, its in commands(each))
        else:
            yield name, each


FLAGS = {
    name: {flag for each in its.params for flag in (*each.opts, *each.secondary_opts)}
    for name, its in commands()
}


@pytest.mark.parametrize("name", NAMES["flags"])
def test_a_command_keeps_its_flags(name):
    assert set(NAMES["flags"][name].split()) <= FLAGS[name]


def test_the_flags_in_the_manuals_prose_exist():
    pages = [*ROOT.glob("docs/guide/*.md"), *ROOT.glob("docs/reference/*.md")]
    text = "".join(page.read_text("utf-8") for page in pages if page.stem != "architecture")
    shown = set(re.findall(r"`(--?[a-z][\w-]*)", text)) - {"--option"}  # an example of a name
    assert "--memory" in shown
    assert shown <= set().union(*FLAGS.values())


def test_every_value_of_a_command_has_a_name_in_its_help():
    values = [(name, each) for name, its in commands() for each in its.params]
    bare = [(n, p.name) for n, p in values if not (p.metavar or getattr(p, "is_flag", False))]
    assert bare == []


@pytest.mark.parametrize("task", NAMES["methods"])
def test_methods_keep_their_options(task):
    for name, options in listed(NAMES["methods"][task]).items():
        assert options <= {each.name for each in fields(options_class(name, task))}, name


def keywords_of(function):
    """Its parameters, and the fields of its `options` if further keywords override those."""
    parameters = inspect.signature(function).parameters
    if "overrides" not in parameters:
        return set(parameters)
    options, _ = get_args(parameters["options"].annotation)
    return {*parameters, *(each.name for each in fields(options))}


@pytest.mark.parametrize("name", NAMES["python"])
def test_a_python_name_keeps_its_members_and_keywords(name):
    public = getattr(omoide, name)
    members = {*dir(public), "__call__"}
    members |= {each.name for each in fields(public)} if is_dataclass(public) else set()
    for member, keywords in listed(NAMES["python"][name]).items():
        assert member in members
        if keywords:
            function = public if member == "__call__" else getattr(public, member)
            assert keywords <= keywords_of(function), member


def test_routes_are_served(memory_of, checkpoint):
    """Both those of the list and those that the reference shows now."""
    page = (ROOT / "docs/reference/server-api.md").read_text("utf-8")
    shown = set(re.findall(r"`(GET|POST|PUT|DELETE) (/[^`?]*)", page))
    assert ("GET", "/api/status") in shown
    shown |= {(verb, route) for verb, its in NAMES["routes"].items() for route in its.split()}
    model = {None: str(checkpoint("marian"))}
    with served(memory_of(PAIRS).path, models=model, engine="torch") as http:

        def is_served(verb, route):
            reply = http.request(verb, re.sub(r"\b(N|ID)\b", "1", route))
            return reply.status_code != 405 and "Not Found" not in reply.text

        assert not is_served("GET", "/api/nothing")
        assert not is_served("PUT", "/api/status")
        assert [each for each in sorted(shown) if not is_served(*each)] == []


def write_samples():
    """Inputs with which each field has a value, whatever the random models make of them."""

    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")

    def write_records(name, *records):
        write(name, "".join(json.dumps(each) + "\n" for each in records))

    passages = [
        {"id": f"p{number}", "title": "House", "text": text}
        for number, text in enumerate(tiny_models.SENTENCES[:2])
    ]
    write_records("pairs.jsonl", *({"source": s, "target": t, "name": s} for s, t in PAIRS.items()))
    write_records("dev.jsonl", {"source": "Open it", "target": "öffnen"})
    write_records("corrections.jsonl", {"source": "We is here.", "target": "We are here."})
    for name in "passages.jsonl", "beir/corpus.jsonl":
        write_records(name, *passages)
    for name in "queries.jsonl", "beir/queries.jsonl":
        write_records(name, {"id": "q", "text": "Open the door"})
    write("beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\nq\tp1\t1\n")
    write("terms.csv", "en,de\nthe,das\n")
    write("en.json", json.dumps({"a": SOURCE}))


def paths(value, parent=""):
    """The fields of a JSON value at every depth, such as "spans" and "spans.start"."""
    if isinstance(value, list):
        for each in value:
            yield from paths(each, parent)
    elif isinstance(value, dict):
        for name, each in value.items():
            yield parent + name
            yield from paths(each, f"{parent}{name}.")


@pytest.fixture(scope="module")
def printed(tmp_path_factory, checkpoint):
    """For each command, the fields that it prints with --json."""
    folder = tmp_path_factory.mktemp("names")
    retriever = tiny_masked.build("distilbert", folder / "retriever")
    span_reader = tiny_encoders.build("bert", folder / "reader", spans=True)
    translator = "-m", "pairs", "--model", checkpoint("marian"), "--engine", "torch"
    completer = "-m", "passages", "--model", checkpoint("gpt2"), "--engine", "torch"
    searcher = "-m", "passages", "--retriever", retriever, "--engine", "torch"
    reader = "--model", span_reader, "--no-abstain", "--no-rerank"
    knn_lm = "--method", "knn-lm", "-k", 1, "--tau", 1, "--lambda", 0.9
    tiny = [f"--set={each}" for each in ("layers=1", "width=8", "heads=1", "merges=10")]
    runs = [
        ("add", "pairs", "pairs.jsonl", "--to", "de"),
        ("add", "passages", "passages.jsonl"),
        ("add", "corrections", "corrections.jsonl", "--from", "en", "--to", "en"),
        ("add", "passages", "--text", "Try again"),
        ("remove", "passages", 3),
        ("export", "pairs"),
        ("export", "passages"),
        ("index", "passages", "--method", "bm25"),
        ("info", "pairs"),
        ("translate", SOURCE, *translator, "--nbest", 2),
        ("translate", "-i", "en.json", "-o", "de.json", "-m", "pairs", "--method", "fuzzy"),
        ("approve", "de.json"),
        ("status",),
        ("sync",),
        ("evaluate", *translator, "--method", "fuzzy", "--sample", 2, "--glossary", "terms.csv"),
        ("evaluate", "beir", "--method", "bm25"),
        ("tune", "dev.jsonl", *translator),
        ("correct", "We is here.", "-m", "corrections", *translator[2:]),
        ("search", "-i", "queries.jsonl", *searcher),
        ("search", "door", "-m", "pairs"),
        ("ask", "-i", "queries.jsonl", *searcher, *reader),
        ("inspect", "door window", *searcher),
        ("complete", "Open", *completer, *knn_lm, "--max-length", 3, "--nbest", 2),
        ("complete", "Open", *completer, *knn_lm, "--max-length", 3, "--trace", "trace.jsonl"),
        ("perplexity", "passages.jsonl", *completer, *knn_lm),
        ("train", "dpe", "-m", "pairs", "-o", "dpe", "--steps", 1, *tiny),
        ("train", "neighbor-edit", "-m", "pairs", "-o", "editor", "--steps", 1, *tiny),
        ("translate", SOURCE, "-m", "pairs", "--model", "editor", "--raw"),
        ("segment", "-i", "dev.jsonl", "--model", "dpe"),
        ("ngram build", "pairs.jsonl", "-o", "model.arpa"),
        ("ngram score", "model.arpa", SOURCE),
        ("methods",),
    ]
    found = {name: set() for name, *_ in runs}
    with chdir(folder):
        write_samples()
        project = 'source = "en"\ntargets = ["de"]\n[[files]]\npath = "{lang}.json"\n'
        Path("omoide.toml").write_text(project)
        for name, *arguments in runs:
            found[name].update(paths(records(*name.split(), *arguments)))
        steps = Path("trace.jsonl").read_text("utf-8").splitlines()
    return found | {"--trace": set(paths([json.loads(each) for each in steps]))}


@pytest.mark.parametrize("name", NAMES["json"])
def test_json_keeps_its_fields(printed, name):
    promised = listed(NAMES["json"][name])
    nested = {f"{field}.{inner}" for field, its in promised.items() for inner in its}
    assert {*promised, *nested} - printed[name] == set()


def test_the_json_of_every_command_is_listed():
    assert {name for name, its in FLAGS.items() if "--json" in its} <= set(NAMES["json"])
