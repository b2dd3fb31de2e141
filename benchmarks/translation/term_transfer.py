"""Does a similar sentence take the terms of one added pair, and leave its other words?

Each case of `term_transfer.tsv` (model-written) has an entry, a similar input, a term of the entry
that the output should use, and a word of the entry that it must not. The entry is a memory's only
one or, with --among, is stacked above that corpus's memory.
"""

import csv
import tempfile
from pathlib import Path

from benchmarks.data import corpora
from omoide import Memory, Translator


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--among", help="a corpus whose memory lies beneath the entry")
    parser.add_argument("--model", default=corpora.SMALL_MODEL)
    arguments = parser.parse_args()
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    transferred = leaked = 0
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory.open(folder, create=True)
        beneath = [corpora.memory(arguments.data, arguments.among)] if arguments.among else []
        translator = Translator(
            [memory, *beneath], languages=corpora.LANGUAGES, model=arguments.model
        )
        for case in cases:
            entry = memory.add(case["source"], case["target"])
            output = translator.translate(case["input"]).text
            memory.remove(entry.id)
            has_term, leaks = case["term"] in output, case["old"] in output
            transferred, leaked = transferred + has_term, leaked + leaks
            if leaks or not has_term:
                print(
                    f"{'leak' if leaks else 'miss'}  {case['input']} → {output}  ({case['target']})"
                )
    print(f"of {len(cases)} cases, {transferred} use the term and {leaked} leak the old word")


if __name__ == "__main__":
    main()
