"""Reading a retrieval test set in BEIR's layout: a corpus, queries, and qrels for each split."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.io.encoding import decode
from omoide.formats.io.files import read_chunks
from omoide.formats.io.lines import split_lines
from omoide.formats.json.jsonl import JsonRecord, read_records


@dataclass(frozen=True)
class BeirDataset:
    split: str
    corpus: Path | None
    queries: dict[str, str]  # by id; only those that the split judges
    qrels: dict[str, dict[str, int]]  # query id → document id → relevance
    duplicates: dict[str, list[str]]  # document id → the ids of all with the same text


def read_collection(folder: Path, split: str = "test") -> BeirDataset:
    queries_file = _file(folder / "queries.jsonl")
    splits = sorted({path.name.partition(".tsv")[0] for path in folder.glob("qrels/*.tsv*")})
    if queries_file is None or not splits:
        raise InputError(
            f"{folder} is not a BEIR folder; give it corpus.jsonl, queries.jsonl and "
            "qrels/test.tsv, gzipped or not."
        )
    qrels_file = _file(folder / "qrels" / f"{split}.tsv")
    if qrels_file is None:
        raise InputError(f"{folder} has no split {split!r}; pass ‹split› {' or '.join(splits)}.")
    qrels: dict[str, dict[str, int]] = {}
    for query, document, relevance in _judgements(qrels_file):
        qrels.setdefault(query, {})[document] = relevance
    if not qrels:
        raise InputError(f"{qrels_file} holds no judgement; add some, or pass another ‹split›.")
    texts = {_id(record): record.required("text") for record in read_records(queries_file)}
    if missing := qrels.keys() - texts.keys():
        raise InputError(
            f"{qrels_file} judges the query {min(missing)!r}, which {queries_file.name} lacks; "
            "add it there."
        )
    corpus = _file(folder / "corpus.jsonl")
    queries = {query: texts[query] for query in qrels}
    return BeirDataset(split, corpus, queries, qrels, _duplicates(corpus) if corpus else {})


def _file(path: Path) -> Path | None:
    return next(filter(Path.is_file, (path, path.with_name(f"{path.name}.gz"))), None)


def _id(record: JsonRecord) -> str:
    return record.label("id") or record.label("_id") or record.required("_id")


def _judgements(path: Path) -> Iterator[tuple[str, str, int]]:
    for number, line in enumerate(split_lines(decode(read_chunks(path), path), str(path)), 1):
        try:
            query, document, relevance = line.split("\t")
            yield query, document, int(relevance)
        except ValueError:
            if line.strip() and number > 1:  # The first is the header.
                raise InputError(
                    f"{path} has no judgement at line {number}; write a query's id, "
                    "a document's id and a whole number, with tabs between them."
                ) from None


def _duplicates(corpus: Path) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for record in read_records(corpus):
        content = repr((record.label("title"), record.required("text"))).encode()
        alike[hashlib.blake2b(content, digest_size=16).digest()].append(_id(record))
    return {name: names for names in alike.values() if len(names) > 1 for name in names}
