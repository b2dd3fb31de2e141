"""A 5-gram model of `sotu`: its cost and perplexity, and KenLM's if `kenlm` is installed."""

import importlib.util
import tempfile
from pathlib import Path

from benchmarks.data import corpora
from benchmarks.speed.footprint import measure
from omoide.formats.inputs import read_inputs
from omoide.methods.ngrams.arpa import read_arpa
from omoide.tasks.complete.ngrams import score


def main() -> None:
    data = corpora.parser(__doc__).parse_args().data / "sotu"
    texts = [request.text for request in read_inputs(data / "test.txt.gz")]
    with tempfile.TemporaryDirectory() as folder:
        paths = {prune: Path(folder, f"{prune}.arpa") for prune in ("0", "0,0,1")}
        # All are timed first: a child's peak memory would count what this process has loaded.
        for prune, path in paths.items():
            options = "-o", path, "--prune", prune
            measure(f"build, --prune {prune}", "ngram", "build", data / "train.txt.gz", *options)
            measure("score the test split", "ngram", "score", path, "-i", data / "test.txt.gz")
        for prune, path in paths.items():
            saved = read_arpa(path)
            scores = score(saved, texts, "test")
            whole, count = sum(scores[1:], scores[0]), sum(len(x.keys) for x in saved.model.levels)
            print(f"--prune {prune}: {count:,} n-grams, perplexity {whole.perplexity:.2f}, {whole}")
            if importlib.util.find_spec("kenlm"):
                import kenlm

                peer = kenlm.Model(str(path))
                total = sum(word[0] for text in texts for word in peer.full_scores(text))
                print(f"  KenLM reads it as perplexity {10 ** (-total / whole.tokens):.2f}")


if __name__ == "__main__":
    main()
