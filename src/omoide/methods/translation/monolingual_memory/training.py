"""Training `monolingual-memory` on pairs, whose targets are the memory.

First the retriever learns alone to find each source's translation. Then W_tgt stays fixed, so that
the index never goes stale, and the translation's loss trains all the rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from omoide.core.entries import Entry
from omoide.methods.training.data import Materials
from omoide.methods.translation.fine_tune import Batch
from omoide.methods.translation.monolingual_memory.method import NAME, MonolingualMemory, Recaller
from omoide.methods.translation.monolingual_memory.retriever import vectors_of
from omoide.methods.translation.shared.copy_attention import copying_losses
from omoide.methods.translation.shared.objective import WithEntries, entry_of, essence_of
from omoide.models.tensors import unit_rms
from omoide.models.torch.seq2seq_hooks import Anatomy
from omoide.text.segmentation.sentences import sentences_in
from omoide.training.objective import Score

PRETRAINING_BATCH = 128
_SPARE = 16  # sentences sought beyond M, in place of those that are the reference's


class MonolingualTraining(WithEntries):
    needs_torch = True

    def __init__(self, options: MonolingualMemory, materials: Materials) -> None:
        super().__init__(NAME, options, materials)
        self.options, self._anatomy = options, Anatomy(self.model, NAME)
        self.recaller = recaller = Recaller(options, self._anatomy, self.resources)
        self.reader = self.add(recaller.layers)
        stack = [
            (memory, [text.entry for text in texts if text.entry])
            for memory, texts in zip(materials.memories, self.domains, strict=True)
        ]
        known = recaller.sentences(stack)
        assert known is not None
        self.known, self._texts = known, list(self.entries.values())
        self._keys: Tensor | None = None  # the index, while W_tgt stays as it is

        self._vectors: dict[str, Tensor] = {}  # of sources and of whole targets
        for memory, entries in [*stack, (stack[0][0], [*map(entry_of, self.dev)])]:
            texts = list(dict.fromkeys(side for e in entries for side in (e.source, e.target)))
            vectors = vectors_of(texts, memory, recaller.encoder, materials.progress)
            self._vectors |= zip(texts, vectors, strict=True)

    def loss(self, batch: Batch, done: float) -> Tensor:
        if done >= self.options.pretraining:
            return super().loss(batch, done)
        self._keys = None
        texts = [self._texts[n] for n in torch.randperm(len(self._texts))[:PRETRAINING_BATCH]]
        tokens = [text.source for text in texts], [text.target for text in texts]
        vectors = self._sides([text.entry for text in texts if text.entry])
        return self.reader.towers.pretraining_loss(vectors, tokens, self._words)

    def losses(self, batch: Batch) -> Tensor:
        anatomy, entries = self._anatomy, [entry_of(each) for each in batch]
        encoded = anatomy.encode([each.text.source for each in batch])
        forced = anatomy.force(encoded, [each.target for each in batch])
        # The scores that choose have their gradients too, since no index stands between.
        scores = self.reader.towers.queries(self._sides(entries)[0]) @ self._index().T
        best = scores.topk(min(self.options.sentences + _SPARE, scores.shape[1])).indices
        chosen = [*map(self.others, entries, best.tolist())]
        if not any(chosen):
            return anatomy.losses(forced)
        relevance = torch.cat([row[its] for row, its in zip(scores, chosen, strict=True)])
        slots, recalled = self.recaller.recall(self.known, chosen, relevance)
        fused, weights = self.reader(forced.finals, recalled)
        self.gauges = {"g": float(weights.detach().sum(-1)[forced.is_real].mean())}
        own, tokens = anatomy.losses(forced, fused), self.model.readable(slots.tokens)
        return copying_losses(own, weights, tokens, forced.targets)

    def score(self, trained: bool) -> Score:
        """Besides: how often a held-out source's translation would be among its M sentences."""
        towers, (sources, targets) = self.reader.towers, self._sides([*map(entry_of, self.dev)])
        queries = towers.queries(sources)
        own = (queries * towers.keys(targets)).sum(1, keepdim=True)
        is_found = (queries @ self._index().T > own + 1e-4).sum(1) < self.options.sentences
        recall = {f"recall at {self.options.sentences} (%)": 100 * float(is_found.float().mean())}
        return replace(super().score(trained), others=recall)

    @cached_property
    def _words(self) -> Tensor:
        """The model stays as it is while the retriever learns alone."""
        vocabulary = torch.arange(self.model.card.vocabulary, device=self._anatomy.device)
        return unit_rms(self._anatomy.output_embeddings(vocabulary).detach())

    def _sides(self, entries: Sequence[Entry]) -> list[Tensor]:
        sides = [e.source for e in entries], [e.target for e in entries]
        return [torch.stack([self._vectors[text] for text in side]) for side in sides]

    def _index(self) -> Tensor:
        if self._keys is None:
            self._keys = self.reader.towers.keys(self.known.vectors).detach()
        return self._keys

    def others(self, entry: Entry, found: list[int]) -> list[int]:
        """Without the reference's own sentences, which would only be copied."""
        own = set(map(essence_of, sentences_in(entry.target, self.recaller.language)))
        others = [n for n in found if essence_of(self.known.texts[n]) not in own]
        return others[: self.options.sentences]
