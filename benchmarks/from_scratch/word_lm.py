"""`word-lm` on `sotu` at equal steps: the time of training, and the perplexity of `test`.

The runs are timed, so run nothing beside this. Intervals are 95%, paired, over blocks of tokens.
"""

import math

import numpy as np
import safetensors.torch

from benchmarks.data import corpora
from benchmarks.harness.runs import cached, report_of, trained
from benchmarks.language_models.retro_spalm import change
from omoide import Completer
from omoide.cli.output.display import print_table
from omoide.decoding.scoring import log_probs_of
from omoide.formats.passages import read_documents
from omoide.methods.trained import own_method, own_options

SYSTEMS = (
    "adaptive_softmax=false",
    "adaptive_softmax=true",
    "adaptive_softmax=true adaptive_input=true",
    "adaptive_softmax=true ngram_res=0.3",
)


def losses(folder, memory, text: str) -> list[float]:
    """Each token's loss under the model alone, or with its n-grams if it trained with them."""
    resources = Completer(memory, model=folder, engine="torch").resources
    model, mixer = resources.model, None
    if (method := own_method(folder)) == "ngram-res":
        mixer = own_options(method, "complete", folder).mixer(resources)
    sequence = model.sequence(text)
    unknown = sequence.count(model.info.unknown) / len(sequence)
    print(f"{model.info.vocabulary:,} words; {unknown:.1%} of {len(sequence):,} are unknown")
    with model.running():
        return [-x for each in log_probs_of(model, sequence, mixer) for x in each.mixed.tolist()]


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    args = parser.parse_args()
    memory = corpora.passages(args.data, "sotu")
    (text,) = read_documents(corpora.english(args.data, "sotu", args.split))
    table = [["", "Million weights", "Minutes", "Perplexity", "Change, %"]]
    for system in args.systems:
        folder = trained(f"word-lm dropout=0 {system}", [memory], steps=args.steps)
        name = folder.parent / f"{folder.name}-{args.split}"
        ours = np.array(cached(name, lambda folder=folder: losses(folder, memory, text)))
        if system == args.systems[0]:
            full = ours
        weights = safetensors.torch.load_file(folder / "model.safetensors").values()
        size, minutes = sum(w.numel() for w in weights) / 1e6, report_of(folder)["seconds"] / 60
        cells = f"{size:.1f}", f"{minutes:.2f}", f"{math.exp(ours.mean()):.1f}"
        table += [[system, *cells, change(ours, full, np.ones(len(ours)))]]
    print_table(table, numbers=True)


if __name__ == "__main__":
    main()
