"""`efficient-knn-lm` against `knn-lm`: perplexity, speed of scoring, and bytes.

With --parts, each of its parts stands alone, beside a random control of the same budget.
"""

from benchmarks.data import corpora
from benchmarks.language_models.perplexity import SETTINGS, compare, prepared
from omoide.methods.language_model.efficient_knn_lm.method import EfficientKnnLM
from omoide.methods.registry import with_options
from omoide.methods.resources import Resources

NAME = "efficient-knn-lm"


def footprint(resources: Resources, method: str) -> tuple[int, int]:
    """The keys that a method searches, and the bytes of all the files that it reads."""
    name, *settings = method.split()
    options = with_options(name, "complete", settings)
    mixer = options.mixer(resources)
    with resources.model.running():
        (shard,) = mixer.start([]).store.shards
    derived = resources.memories[0].derived.folders()[0]
    folder = derived / resources.model.fingerprint
    files = [folder / "states.f16", folder / "ivf-pq.npy"]
    if isinstance(options, EfficientKnnLM):
        files = list((derived / mixer.store_loader.folder).glob("*.npy"))
    size = sum(path.stat().st_size for path in [folder / "rows.bin", *files] if path.exists())
    return int((shard.weights > 0).sum()), size


def parts(resources: Resources) -> list[str]:
    """Skipping and pruning are both tried on the shortened keys."""
    shortened = f"{NAME} skipping=random skip=0 pruning="
    methods = [f"{shortened}none", f"{shortened}none projection=random"]
    methods += [f"{NAME} skip=0.5", f"{NAME} skip=0.5 skipping=random"]
    whole = footprint(resources, methods[0])[0]
    for pruning in ("k-means", "merging"):
        keep = round(footprint(resources, shortened + pruning)[0] / whole, 2)
        methods += [shortened + pruning, f"{shortened}random keep={keep}"]
    return [*methods, f"{shortened}rank keep={keep}"]


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("setting", choices=SETTINGS)
    parser.add_argument("--split", default="test")
    parser.add_argument("--tokens", type=int)
    parser.add_argument("--parts", action="store_true")
    arguments = parser.parse_args()
    resources, sequence = prepared(
        arguments.data, arguments.setting, arguments.split, arguments.tokens
    )
    methods = ["knn-lm", *(parts(resources) if arguments.parts else [NAME])]
    results = compare(resources, sequence, methods)
    (plain, model), (peer, peers_time) = results.pop("plain"), results["knn-lm"]
    peers_size = footprint(resources, "knn-lm")[1]
    print(f"{arguments.setting}: {len(sequence) - 1:,} tokens, plain {plain:.2f} in {model:.0f} s")
    for method, (perplexity, seconds) in results.items():
        keys, size = footprint(resources, method)
        print(
            f"  {perplexity:6.2f} {perplexity / peer - 1:+6.1%}  "
            f"{(model + peers_time) / (model + seconds):.2f}× in all, "
            f"{peers_time / seconds:.1f}× in retrieval  "
            f"{keys:7,} keys {size / 1e6:5.0f} MB {size / peers_size:.2f}  {method}"
        )


if __name__ == "__main__":
    main()
