"""The server under load, beside the library's batch throughput on the same sentences.

Each client sends a sentence, waits for its reply and sends the next, while a writer adds a
correction every second. Every sentence carries a number of its own, which must come back: so no
result is cached, and a reply to the wrong request shows. `--beside` then times single sentences
while a large file is imported, and while a catalog is filled.
"""

import asyncio
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path

import httpx
import numpy as np

import omoide
from benchmarks.data import corpora

EN_DE = {"source": "en", "target": "de"}


def numbered(texts: list[str]) -> Iterator[tuple[str, str]]:
    """Texts, each with a numbered marker that its translation must hold."""
    for number, text in zip(count(1000), cycle(texts)):
        yield f"{text} [X{number}X]", f"[X{number}X]"


def resident_mb(pid: int) -> float:
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


class Load:
    def __init__(self, http: httpx.AsyncClient, texts: Iterator[tuple[str, str]]) -> None:
        self.http, self.texts = http, texts
        self.waits: list[float] = []
        self.counts: Counter[str] = Counter()
        self.is_over = False

    async def client(self, batch: int) -> None:
        while not self.is_over:
            texts, marks = zip(*islice(self.texts, batch), strict=True)
            start = time.perf_counter()
            reply = await self.http.post("/translate", json={"q": texts, **EN_DE})
            self.waits.append(time.perf_counter() - start)
            if reply.is_error:
                self.counts["errors"] += 1
                continue
            for mark, output in zip(marks, reply.json()["translatedText"], strict=True):
                self.counts["sentences"] += 1
                self.counts["wrong replies"] += any(
                    m != mark for m in re.findall(r"\[X\d+X\]", output)
                )
                self.counts["marks lost"] += mark not in output

    async def writer(self, pairs: list) -> None:
        for pair in pairs:
            if self.is_over:
                return
            reply = await self.http.post(
                "/suggest", json={"q": pair.source, "s": pair.target, **EN_DE}
            )
            self.counts["errors" if reply.is_error else "corrections"] += 1
            await asyncio.sleep(1)

    def report(self) -> str:
        median, high, longest = np.percentile(self.waits, [50, 95, 100])
        counts = {"errors": 0, **self.counts}
        return f"{counts}; waits: median {median:.2f} s, 95% {high:.2f} s, longest {longest:.2f} s"


async def under_load(load: Load, pid: int, args, corrections: list) -> float:
    start, sizes = time.perf_counter(), []
    tasks = asyncio.gather(
        *(load.client(args.batch) for _ in range(args.clients)), load.writer(corrections)
    )
    for _ in range(10):
        await asyncio.sleep(args.seconds / 10)
        sizes.append(round(resident_mb(pid)))
    load.is_over = True
    await tasks
    print(f"{args.clients} clients, {args.batch} a request: {load.report()}\n  private MB: {sizes}")
    return load.counts["sentences"] / (time.perf_counter() - start)


async def beside(load: Load, title: str, path: str, content: str) -> None:
    client, start = asyncio.create_task(load.client(1)), time.perf_counter()
    job = (await load.http.post(path, content=content)).json()
    while job["state"] in ("waiting", "running"):
        await asyncio.sleep(0.5)
        job = (await load.http.get(f"/api/jobs/{job['id']}")).json()
    seconds = time.perf_counter() - start
    await asyncio.sleep(3)  # The first requests after an import catch up with it.
    load.is_over = True
    await client
    print(f"Beside {title} ({job['state']} in {seconds:.0f} s): {load.report()}", flush=True)


def library_speed(folder: Path, texts: Iterator[tuple[str, str]], sentences: int) -> float:
    translator = omoide.Translator(folder)
    translator.translate("The first sentence warms the engine up.")
    start = time.perf_counter()
    translator.translate_many(text for text, _ in islice(texts, sentences))
    return sentences / (time.perf_counter() - start)


async def run(url: str, pid: int, folder: Path, args) -> None:
    sources = [pair.source for pair in corpora.pairs(args.data, args.corpus, "test")]
    texts, corrections = numbered(sources), corpora.pairs(args.data, args.corpus, "dev")
    async with httpx.AsyncClient(base_url=url, timeout=120, trust_env=False) as http:
        if args.seconds:
            before = library_speed(folder, texts, len(sources))
            served = await under_load(Load(http, texts), pid, args, corrections)
            after = library_speed(folder, texts, len(sources))
            print(
                f"Sentences a second: {served:.1f}; the library before and after: {before:.1f} and "
                f"{after:.1f}; ratio {2 * served / (before + after):.2f}",
                flush=True,
            )
        if args.beside:
            catalog = "".join(
                f'msgid {json.dumps(t)}\nmsgstr ""\n\n' for t, _ in islice(texts, 300)
            )
            await beside(Load(http, texts), "a catalog of 300", "/api/fills?name=a.pot", catalog)
            others = cycle(corpora.pairs(args.data, "multi30k-en-de", "train"))
            rows = zip(range(args.beside), others, strict=False)
            lines = (json.dumps({"source": f"{p.source} {n}", "target": p.target}) for n, p in rows)
            path = "/api/memories/1/imports?name=a.jsonl"
            await beside(Load(http, texts), f"an import of {args.beside:,}", path, "\n".join(lines))


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--corpus", default="postgres-en-de")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--batch", type=int, default=1, help="sentences a request")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--beside", type=int, default=0, metavar="PAIRS", help="to import")
    args = parser.parse_args()
    memory = corpora.memory(args.data, args.corpus)
    omoide.Translator(memory).index()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(memory.path, Path(scratch, "memory")))
        command = [sys.executable, "-m", "omoide", "serve", "--port", "0", "--memory", folder]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://\S+", server.stderr.readline())[0]
                assert server.stderr.readline() == "Ready.\n"
                asyncio.run(run(url, server.pid, folder, args))
            finally:
                server.terminate()
            print(server.stderr.read(), end="", file=sys.stderr)


if __name__ == "__main__":
    main()
