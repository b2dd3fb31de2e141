"""How often does an entry's old content reach the translation of an input that differs from it?

Each minimal pair (model-labelled) has an entry, and an input that differs from its source by a
number, a name, a negation or an opposite. The entry is a memory's only one, or with --among is
stacked above that corpus's memory. An output is correct if it has the new content and not the old.
"""

import csv
import re
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.data import corpora
from omoide import Memory, Translator


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--among", help="a corpus whose memory lies beneath the entry")
    parser.add_argument("--model", default=corpora.SMALL_MODEL)
    parser.add_argument("--show", action="store_true", help="print leaks and false warnings")
    arguments = parser.parse_args()
    path = Path(__file__).with_name(f"minimal_pairs.{arguments.split}.tsv")
    with path.open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    options = {"languages": corpora.LANGUAGES, "model": arguments.model}
    plain = Translator(**options).translate_many(case["input"] for case in cases)
    counts: dict[str, Counter[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory.open(folder, create=True)
        beneath = [corpora.memory(arguments.data, arguments.among)] if arguments.among else []
        translator = Translator([memory, *beneath], **options)
        for case, control in zip(cases, plain, strict=True):
            entry = memory.add(case["source"], case["target"])
            result = translator.translate(case["input"])
            memory.remove(entry.id)
            leaks = _has(case["old"], result.text)
            is_correct = _has(case["new"], result.text) and not leaks
            outcome = {
                "pairs": 1,
                "leak": leaks,
                "the plain model alike": _has(case["old"], control.text),
                "correct": is_correct,
                "correct but warned": is_correct and bool(result.warnings),
                "use the entry": bool(result.entries),
            }
            counts.setdefault(case["kind"], Counter()).update(outcome)
            if arguments.show and (leaks or outcome["correct but warned"]):
                print(case["source"], result.source, result.text, *result.warnings, sep=" | ")
    for kind, its in counts.items():
        print(f"{kind:10}", ", ".join(f"{int(count)} {name}" for name, count in its.items()))


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


if __name__ == "__main__":
    main()
