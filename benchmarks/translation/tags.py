"""Are inline tags placed around the right words, and do they leave the wording alone?

    python -m benchmarks.translation.tags --split dev --cases 100 --show

    terms     EUR-Lex sentences with a tag around a term (Hanneman and Dinu 2020), with no memory.
    markup    EUR-Lex sentences with Word's own tags, of which a pair holds some of the words.
    entries   An entry of a catalog with one word tagged, and that catalog as the memory.

A pair is judged if the output has, as whole words, what the reference has in that pair. For
`entries`, that is the word's translation as another entry gives it. The control, `masked`, hides
the model's alignment, so that tags are masked like placeholders. BLEU is of the text without tags.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import sacrebleu

from benchmarks.data import corpora
from benchmarks.meaning.counting import share
from omoide import Translator
from omoide.core.entries import Languages, Pair
from omoide.formats.pairs import read_pairs
from omoide.memory.memory import Memory
from omoide.tasks.translate.local_backend import LocalBackend
from omoide.text.syntax.accelerators import pair_without_accelerators
from omoide.text.syntax.placeholders import covered
from omoide.text.syntax.validity import mismatches

Case = tuple[str, str]  # a source and its reference, both with tags

_TAG = re.compile(r"</?g\b[^<>]*>")
_PAIR = re.compile(r'<g id="(\d+)">((?:(?!</?g\b).)*)</g>')  # an innermost one


class MaskingBackend(LocalBackend):
    aligner = None


def bare(text: str) -> str:
    return _TAG.sub("", text)


def eurlex(data: Path, kind: str, split: str, language: str) -> list[Case]:
    path = data / f"tags-eurlex/{kind}.{split}.en-{language}.jsonl.gz"
    units = read_pairs(path, Languages("en", language)) if path.exists() else ()
    pairs = [(each.source, each.target) for each in units if isinstance(each, Pair)]
    return [pair for pair in pairs if _has_inner_pair(pair[0])]


def _has_inner_pair(source: str) -> bool:
    outside = covered(_PAIR.sub("", source), " ")
    return bool(_PAIR.search(source)) and any(map(str.isalpha, outside))


def tagged_entries(entries: Sequence[Pair]) -> Iterator[Case]:
    """Tag a random word of each entry, and in the reference its translation, if that is known."""
    pairs = [pair_without_accelerators(each.source, each.target) for each in entries]
    targets = defaultdict(set)
    for source, target in pairs:
        targets[source.lower()].add(target)
    chance = random.Random(0)
    for source, target in pairs:
        words = list(re.finditer(r"(?<!\S)[A-Za-z]{3,}(?![^\s.,:])", covered(source, "0")))
        if len(words) < 2 or len(targets[source.lower()]) > 1 or "<" in source + target:
            continue
        word = chance.choice(words)
        known = (_whole(each) for each in targets.get(word[0].lower(), ()))
        places = [place for each in known for place in re.finditer(each, target, re.IGNORECASE)]
        is_clear = len(places) == source.lower().count(word[0].lower()) == 1
        yield _tagged(source, word), _tagged(target, places[0]) if is_clear else target


def _whole(words: str) -> str:
    return rf"(?<!\w){re.escape(words)}(?!\w)"


def _tagged(text: str, word: re.Match[str]) -> str:
    return f'{text[: word.start()]}<g id="1">{word[0]}</g>{text[word.end() :]}'


def placements(reference: str, output: str) -> Iterator[bool]:
    """For each pair that can be judged, whether it holds just what the reference's does."""
    contents = {id: content.strip() for id, content in _PAIR.findall(output)}
    for id, content in _PAIR.findall(reference):
        if content.strip() and re.search(_whole(content.strip()), bare(output)):
            yield contents.get(id) == content.strip()


def report(name: str, cases: Sequence[Case], memory: Memory | None, to: str, show: bool) -> None:
    sources, references = zip(*cases, strict=True)
    wanted = [bare(each).strip() for each in references]
    projecting, masking = (Translator(memory, languages=("en", to)) for _ in range(2))
    masking.backend = MaskingBackend(**vars(masking.backend))
    systems = {"projected": projecting, "masked": masking}
    if memory is None:
        plain = [each.text for each in projecting.translate_many(map(bare, sources))]
        print(f"{name:26}{'untagged':11}BLEU {sacrebleu.corpus_bleu(plain, [wanted]).score:4.1f}")
    for system, translator in systems.items():
        results = translator.translate_many(sources)
        outputs = [bare(each.text).strip() for each in results]
        judged = [[*placements(r, each.text)] for r, each in zip(references, results, strict=True)]
        kept = sum(map(str.__eq__, outputs, wanted))
        print(
            f"{name:26}{system:11}BLEU {sacrebleu.corpus_bleu(outputs, [wanted]).score:4.1f}",
            f"right word {share(sum(map(sum, judged)), sum(map(len, judged)))}",
            f"reference's wording {share(kept, len(cases))}",
            f"broken {sum(bool(mismatches(each.source, each.text)) for each in results)}",
            f"warned {sum(bool(each.warnings) for each in results)}",
            sep="; ",
            flush=True,
        )
        for each, reference, its in zip(results, references, judged, strict=True):
            is_reworded = memory is not None and bare(each.text).strip() != bare(reference).strip()
            if show and translator is projecting and (is_reworded or each.warnings or not all(its)):
                print("", each.source, each.text, reference, *each.warnings, sep="\n    ")


def main() -> None:
    kinds = ("terms", "markup", "entries")
    parser = corpora.parser(__doc__)
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--to", nargs="+", default=["de", "fr"])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--cases", type=int, default=300, help="the most, of each set")
    parser.add_argument("--show", action="store_true", help="print the failures")
    arguments = parser.parse_args()
    data, split = arguments.data, arguments.split
    projects = corpora.CATALOGS if split == "dev" else [corpora.HELD_OUT_CATALOG]
    for to in arguments.to:
        sets = [
            (f"{kind} {to}", eurlex(data, kind, split, to), None)
            for kind in arguments.kinds
            if kind != "entries"
        ]
        for project in projects if "entries" in arguments.kinds else ():
            corpus = f"catalogs/{project}-en-{to}"
            cases = list(tagged_entries(corpora.pairs(data, corpus, "train")))
            sets.append((f"entries {project} {to}", cases, corpora.memory(data, corpus)))
        for name, cases, memory in sets:
            if cases := random.Random(0).sample(cases, min(len(cases), arguments.cases)):
                report(name, cases, memory, to, arguments.show)


if __name__ == "__main__":
    main()
