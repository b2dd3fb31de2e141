"""Train the shipped gate again, on t5-small and `dev` splits.

Each sentence meets several memories: its own domain's at several sizes, a few of its closest
entries alone, and other domains'. Those last teach the gate to leave unrelated text alone.
gcc, LibreOffice and law stay unseen, and no non-commercial data is used.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import corpora
import torch
from safetensors.torch import load_file, save_file

from omoide.core.cache import cache_folder
from omoide.core.entries import Hit
from omoide.core.seams import Prediction
from omoide.methods.tokens.gated.evidence import Evidence, Examples
from omoide.methods.tokens.gated.gate import SHIPPED, Gate
from omoide.models.model import Model, load_model
from omoide.search.fuzzy import FuzzyRetriever
from omoide.search.keys import KeyStore, forcing_batches, tokenise_pair
from omoide.text.placeholders import mask_pair
from omoide.text.words import canonical

DOMAINS = ("postgres-en-de", "medical-en-de", "it-en-de")
NEWS = "ntrex"
SIZES = (10, 100, 1000, 3000, None)
SENTENCES = 500  # of each corpus
LONGEST = 80  # tokens
HELD_OUT = 10  # Every tenth sentence is only scored.


class Memories:
    def __init__(self, data: Path, model: Model) -> None:
        self._retrievers = {
            (domain, size): FuzzyRetriever([corpora.memory(data, domain, size)])
            for domain in DOMAINS
            for size in SIZES
        }
        # A sample's entries are among the whole memory's, and so are their keys.
        self._stores = {domain: KeyStore(corpora.memory(data, domain), model) for domain in DOMAINS}

    def examples(self, domain: str, size: int | None, text: str, source: list[int]) -> Examples:
        # A stored sentence would teach the gate to trust its first neighbour blindly.
        found = self._retrievers[domain, size].retrieve(text)
        hits = [hit for hit in found if canonical(hit.entry.source) != canonical(text)]
        keys = self._stores[domain].get([hit.entry for hit in hits])
        return chosen(
            source, [each for each in zip(hits, keys, strict=True) if len(each[1].tokens)]
        )


def chosen(source: list[int], entries: list[tuple[Hit, object]]) -> Examples:
    return Examples(source, [hit for hit, _ in entries], [keys for _, keys in entries])


def meetings(
    memories: Memories, corpus: str, text: str, source: list[int], chance: random.Random
) -> Iterator[tuple[str, Examples]]:
    """The memories that one sentence is translated with."""

    def entries(domain: str, size: int | None) -> list[tuple[Hit, object]]:
        examples = memories.examples(domain, size, text, source)
        return list(zip(examples.hits, examples.keys, strict=True))

    others = [domain for domain in DOMAINS if domain != corpus]
    foreign = [entries(domain, None) for domain in others]
    for each in foreign if corpus == NEWS else [chance.choice(foreign)]:
        yield "other", chosen(source, each)
    yield "other", chosen(source, entries(chance.choice(others), chance.choice(SIZES[:3])))
    if corpus == NEWS:
        yield "other", chosen(source, chance.choice(foreign)[: chance.randint(1, 3)])
        return
    own = entries(corpus, None)
    yield "own", chosen(source, own)
    for size in (*SIZES[2:4], chance.choice(SIZES[:2])):
        yield "smaller", chosen(source, entries(corpus, size))
    yield "few", chosen(source, own[:1])
    yield "few", chosen(source, chance.sample(own[:8], min(len(own), chance.randint(1, 3))))
    yield "few", chosen(source, own[:1] + chance.choice(foreign))  # a correction among strangers


def observe(data: Path, model: Model, corpus: str) -> dict[str, torch.Tensor]:
    """Teacher-forced features, by kind of meeting."""
    memories, chance = Memories(data, model), random.Random(0)
    pairs = list({pair.source: pair for pair in corpora.pairs(data, corpus, "dev")}.values())
    chance.shuffle(pairs)
    tokens = {
        pair.source: tokenise_pair(
            model, *mask_pair(pair.source, pair.target, model.tokenizer.writes)
        )
        for pair in pairs
    }
    texts = [text for text, pair in tokens.items() if max(map(len, pair)) <= LONGEST][:SENTENCES]
    columns: dict[str, list[torch.Tensor]] = {}
    for batch in forcing_batches(model, [tokens[text] for text in texts]):
        forced = model.force(*zip(*(tokens[texts[place]] for place in batch), strict=True))
        for row, place in enumerate(batch):
            source, target = tokens[texts[place]]
            reference, own = torch.tensor([target]), (slice(row, row + 1), slice(len(target)))
            prediction = Prediction(forced.log_probs[own], forced.states[own])
            log_probs = prediction.log_probs.gather(2, model.readable(reference)[..., None])
            for kind, examples in meetings(memories, corpus, texts[place], source, chance):
                if not examples.keys:
                    continue
                seen = Evidence(model, [examples]).observe(prediction, reference[:, :-1], [0])
                observed = {
                    "features": seen.features[0].half(),
                    "present": seen.present[0],
                    "right": ((seen.neighbours.tokens == reference[..., None]) & seen.present)[0],
                    "log_probs": log_probs[0, :, 0],
                    "held_out": torch.full([len(target)], place % HELD_OUT == 0),
                }
                for name, column in observed.items():
                    columns.setdefault(f"{kind}/{name}", []).append(column)
    return {name: torch.cat(parts) for name, parts in columns.items()}


def gather(data: Path, fresh: bool) -> dict[str, dict[str, torch.Tensor]]:
    model = load_model(corpora.SMALL_MODEL, corpora.LANGUAGES)
    groups: dict[str, dict[str, torch.Tensor]] = {}
    for corpus in (*DOMAINS, NEWS):
        path = cache_folder("benchmarks", "gate", model.fingerprint) / f"{corpus}.safetensors"
        if fresh or not path.exists():
            with model.running():
                save_file(observe(data, model, corpus), path)
            print(f"observed {corpus}", flush=True)
        for name, column in load_file(path).items():
            kind, _, field = name.partition("/")
            groups.setdefault(f"{corpus} {kind}", {})[field] = column
    return groups


def losses(gate: Gate, tokens: dict[str, torch.Tensor], rows: torch.Tensor) -> torch.Tensor:
    features, *rest = (tokens[name][rows] for name in ("features", "present", "right", "log_probs"))
    return gate.loss(features.float(), *rest)


def train(groups: dict[str, dict[str, torch.Tensor]], steps: int, width: int) -> Gate:
    torch.manual_seed(0)
    fields = next(iter(groups.values()))
    tokens = {name: torch.cat([group[name] for group in groups.values()]) for name in fields}
    rows = (~tokens["held_out"]).nonzero()[:, 0]
    gate = Gate(width)
    optimiser = torch.optim.AdamW(gate.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.05)
    for _ in range(steps):
        optimiser.zero_grad()
        losses(gate, tokens, rows[torch.randint(len(rows), [256])]).mean().backward()
        torch.nn.utils.clip_grad_norm_(gate.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    print(f"trained on {len(rows):,} tokens")
    return gate.requires_grad_(False)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--fresh", action="store_true", help="ignore the cached features")
    arguments = parser.parse_args()
    groups = gather(arguments.data, arguments.fresh)
    gate = train(groups, arguments.steps, arguments.width)
    gate.save(arguments.output)
    print("loss a token, held out: the model alone → with the gate")
    for name, group in groups.items():
        rows = group["held_out"]
        plain, gated = -group["log_probs"][rows].mean(), losses(gate, group, rows).mean()
        print(f"{name:26}{plain:.3f} → {gated:.3f}")


if __name__ == "__main__":
    main()
