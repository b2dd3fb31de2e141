"""`fid` and `fid-kd` on invented facts, where the first hit often states another fact.

    python -m benchmarks.planted.fid

A reader learns to fuse passages about one world's plants, and then teaches the retriever. Both are
tested on another world. Scores are percentages with 95% intervals.
"""

import argparse
import json
import logging
import random

from benchmarks.data.invented_facts import World, world
from benchmarks.harness.runs import run_path, trained
from benchmarks.search.fusion import QuestionSet, show_readers, show_retrievers

PASSAGES = 4
READER_STEPS, RETRIEVER_STEPS = 60, 40
READ, DEV = 100, 20  # questions


def questions_of(plants: World) -> list[dict]:
    asked = [{"question": each.question, "answers": [each.filler]} for each in plants.facts]
    return random.Random(0).sample(asked, len(asked))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    device = parser.parse_args().device
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("omoide.methods.retrieval.training.fid_kd").setLevel(logging.INFO)
    seen, unseen = world(0), world(1)
    asked, files = questions_of(seen), {}
    for name, part in ("dev", asked[:DEV]), ("questions", asked[DEV:]):
        files[name] = run_path(f"facts-{name}.jsonl")
        files[name].write_text("".join(json.dumps(each) + "\n" for each in part))
    line = f"fid candidates={PASSAGES} search=dense"
    # The steps come last, since the retriever's folder is named by the end of the reader's name.
    reader = trained(line, [seen.memory], **files, steps=READER_STEPS, device=device)
    read, searched = (
        QuestionSet("facts", unseen.memory, questions_of(unseen)[:count], "dense", device)
        for count in (READ, None)
    )
    show_readers(read, reader, (1, PASSAGES))
    show_retrievers(searched, 1, seen.memory, reader, steps=RETRIEVER_STEPS, **files)


if __name__ == "__main__":
    main()
