"""Exact match, abstaining and latency of `ask`, over all of SQuAD's passages.

"One answer" scores against XQuAD's single reference, and "any" against all of SQuAD's. An
abstention counts as wrong. For "article removed", the articles fall into four groups, and each
group's questions get a memory that lacks it. Results are kept in the cache, so a run resumes.
"""

import hashlib
import json
import time

import numpy as np

import omoide
from benchmarks.data import corpora, squad
from omoide.cli.output.display import print_table, progress
from omoide.core.cache import cache_folder
from omoide.memory.holdout import Remainder
from omoide.methods.registry import DEFAULT_ASK, with_options
from omoide.text.answers import is_exact_match

GROUPS = 4


def answered(answerer: omoide.Answerer, questions: list[dict], name: str) -> list[dict]:
    path = cache_folder("benchmarks", "answers") / hashlib.sha256(name.encode()).hexdigest()[:16]
    known = dict(map(json.loads, path.read_text().splitlines())) if path.exists() else {}
    with path.open("a") as file, progress("Asking", len(questions)) as advance:
        for each in questions:
            if each["id"] not in known:
                answer = answerer.ask(each["question"])
                known[each["id"]] = {"text": answer.text, "score": answer.score}
                print(json.dumps([each["id"], known[each["id"]]]), file=file, flush=True)
            advance(1)
    return [each | known[each["id"]] for each in questions]


def share(truths: list[bool]) -> str:
    mean = np.mean(truths)
    return f"{100 * mean:.1f} ± {196 * np.sqrt(mean * (1 - mean) / len(truths)):.1f}"


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--method", default=DEFAULT_ASK, help='as "fid fuse=false"')
    parser.add_argument("--model")
    parser.add_argument("--engine")
    parser.add_argument("--device")
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--questions", type=int, help="a seeded sample of this many")
    parser.add_argument("--removed", type=int, default=0, help="how many to ask with no article")
    parser.add_argument("--timed", type=int, default=0, help="how many to time")
    args = parser.parse_args()
    name, *settings = args.method.split()
    method = with_options(name, "ask", settings)
    shared = {"model": args.model, "engine": args.engine, "device": args.device}
    label = f"{method} {shared}".replace(f"threshold={method.threshold}", "")

    def answerer(memory: omoide.Memory) -> omoide.Answerer:
        given = memory if method.reads_documents else None
        return omoide.Answerer(given, method=method, abstain=False, progress=progress, **shared)

    memory, questions = squad.memory(args.data), squad.questions(args.data, args.split)
    whole = answerer(memory)
    results = answered(whole, questions[: args.questions], label)
    given = [each["text"] is not None and each["score"] >= method.threshold for each in results]
    rows = [[f"{args.method}, {len(results):,} {args.split} questions", "%"]]
    for title, right in (
        ("one answer", [is_exact_match(each["text"], [each["answer"]]) for each in results]),
        ("any answer", [is_exact_match(each["text"], each["answers"]) for each in results]),
    ):
        rows.append([f"Exact match, {title}", share(np.logical_and(right, given))])
        rows.append(["  with abstaining off", share(right)])
    rows.append(["Abstains", share(np.logical_not(given))])

    titles, abstained = sorted({each["passage"]["title"] for each in questions}), []
    for group in (titles[first::GROUPS] for first in range(GROUPS) if args.removed):
        hidden = [entry.id for entry in memory if entry.context in group]
        rest = Remainder(memory, hidden, memory.revision().last_id)
        asked = [each for each in questions[: args.removed] if each["passage"]["title"] in group]
        results = answered(answerer(rest), asked, f"{label} removed")
        abstained += (e["text"] is None or e["score"] < method.threshold for e in results)
    if abstained:
        rows.append([f"Abstains, article removed ({len(abstained):,})", share(abstained)])
    print_table(rows, numbers=True)

    if args.timed:
        whole.ask("Is it warm?")
        times = []
        for each in questions[: args.timed]:
            start = time.perf_counter()
            whole.ask(each["question"])
            times.append(1000 * (time.perf_counter() - start))
        print("A warm ask: median {:.0f} ms, 95% {:.0f} ms".format(*np.percentile(times, [50, 95])))


if __name__ == "__main__":
    main()
