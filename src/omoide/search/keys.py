"""The keys of entries: made by teacher forcing when first needed, and kept."""

import hashlib
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from omoide.core.entries import Entry
from omoide.core.errors import StorageError
from omoide.core.progress import Progress, silent
from omoide.memory.key_files import KeyFile
from omoide.memory.memory import Memory
from omoide.models.model import Model
from omoide.models.tensors import best_columns, half_precision, padded
from omoide.text import masking

LONGEST_ENTRY = 384  # tokens a side; a longer entry serves exact and fuzzy matches only
BATCH_SCORES = 1 << 24  # log-probabilities held at once, which bounds a batch
_CHUNK = 1024  # entries sorted by length together, and saved in one transaction
_HEADER = struct.Struct("<4I")  # a checksum, the two lengths, the dimensions


@dataclass(frozen=True, slots=True)
class Keys:
    """What a model makes of one pair. All but the source have a row for each target token."""

    source: NDArray[np.int32]
    tokens: NDArray[np.int32]
    favourites: NDArray[np.int32]  # what the model would have written instead
    log_probs: NDArray[np.float32]  # the model's, of the tokens
    states: NDArray[np.float16]

    def to_bytes(self) -> bytes:
        small = b"".join(
            each.tobytes() for each in (self.source, self.tokens, self.favourites, self.log_probs)
        )
        header = _HEADER.pack(zlib.crc32(small), len(self.source), *self.states.shape)
        return header + small + self.states.tobytes()

    @classmethod
    def from_bytes(cls, record: bytes) -> "Keys":
        checksum, sources, targets, dimensions = _HEADER.unpack_from(record)
        small = np.frombuffer(record, np.int32, sources + 3 * targets, _HEADER.size)
        if zlib.crc32(small.data) != checksum:
            raise ValueError("damaged keys")
        tokens, favourites, log_probs = small[sources:].reshape(3, targets)
        states = np.frombuffer(record, np.float16, offset=_HEADER.size + small.nbytes)
        return cls(
            small[:sources],
            tokens,
            favourites,
            log_probs.view(np.float32),
            states.reshape(targets, dimensions),
        )


_NONE = np.empty(0, np.int32)
_NO_KEYS = Keys(_NONE, _NONE, _NONE, np.empty(0, np.float32), np.empty((0, 0), np.float16))


class KeyStore:
    """One model's keys for one memory."""

    def __init__(self, memory: Memory, model: Model, raw: bool = False) -> None:
        self._memory = memory
        self._model = model
        self._raw = raw
        self._file = KeyFile(memory.derived, model.fingerprint)

    def get(self, entries: Sequence[Entry]) -> list[Keys]:
        digests = [_digest(entry, self._raw) for entry in entries]
        known = {}
        for digest, record in self._file.read(set(digests)).items():
            with suppress(ValueError, struct.error, TypeError):
                known[digest] = Keys.from_bytes(record)
        missing = {d: entry for d, entry in zip(digests, entries, strict=True) if d not in known}
        if missing:
            known |= self._make(missing)
            with suppress(StorageError):  # A full disk need not stop a translation.
                self._save({digest: known[digest] for digest in missing})
        return [known[digest] for digest in digests]

    def index(self, progress: Progress = silent) -> int:
        """Make all missing keys, and drop those of removed entries. Returns how many were made."""
        stored, wanted, made = self._file.digests(), set(), 0
        with progress("Making keys", len(self._memory)) as advance:
            for entries in self.chunks():
                missing = {d: e for e in entries if (d := _digest(e, self._raw)) not in stored}
                if missing:
                    self._save(self._make(missing))
                stored |= missing.keys()
                wanted |= {_digest(entry, raw) for entry in entries for raw in (False, True)}
                made += len(missing)
                advance(len(entries))
        if not self._raw and stored - wanted:
            self._file.discard(stored - wanted)
        return made

    def chunks(self) -> Iterator[list[Entry]]:
        entries = iter(self._memory)
        while chunk := list(islice(entries, _CHUNK)):
            yield chunk

    def _make(self, entries: dict[int, Entry]) -> dict[int, Keys]:
        pairs = [(entry.source, entry.target) for entry in entries.values()]
        if not self._raw:
            pairs = [masking.mask_pair(*pair, self._model.tokenizer.writes) for pair in pairs]
        distinct = list(dict.fromkeys(pairs))
        keys = dict(zip(distinct, make_keys(self._model, distinct), strict=True))
        return {digest: keys[pair] for digest, pair in zip(entries, pairs, strict=True)}

    def _save(self, keys: dict[int, Keys]) -> None:
        records = {digest: each.to_bytes() for digest, each in keys.items()}
        self._file.write(records, self._model.name, self._model.engine.precision)


def _digest(entry: Entry, raw: bool) -> int:
    reading = "raw" if raw else masking.VERSION
    text = f"{reading} {len(entry.source)} {entry.source}{entry.target}".encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


def tokenise_pair(model: Model, source: str, target: str) -> tuple[list[int], list[int]]:
    tokens = [*model.card.target_prefix, *model.tokenizer.target(target), model.card.end]
    return model.tokenizer.source(source)[0], tokens


def forcing_batches(
    model: Model, pairs: Sequence[tuple[list[int], list[int]]]
) -> Iterator[list[int]]:
    """The places of the pairs that are short enough, in batches of similar lengths."""
    longest = min(LONGEST_ENTRY, model.longest_source, model.longest_output)
    fitting = [place for place, pair in enumerate(pairs) if max(map(len, pair)) <= longest]
    budget = min(BATCH_SCORES // model.card.vocabulary, 512)
    # A causal model's rows hold the source too.
    widths = [len(target) + (len(source) if model.turns else 0) for source, target in pairs]
    batch: list[int] = []
    for place in sorted(fitting, key=lambda p: (widths[p] // 3, len(pairs[p][0]))):
        if batch and (len(batch) + 1) * max(widths[p] for p in [*batch, place]) > budget:
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch


def make_keys(model: Model, texts: Sequence[tuple[str, str]]) -> list[Keys]:
    pairs = [tokenise_pair(model, *pair) for pair in texts]
    keys = [_NO_KEYS] * len(pairs)
    for batch in forcing_batches(model, pairs):
        sources, targets = zip(*(pairs[place] for place in batch), strict=True)
        with model.running():
            prediction = model.force(sources, targets)
            wanted = model.readable(padded(targets, 0, model.engine.device))
            log_probs = prediction.log_probs.gather(2, wanted[..., None])[..., 0].cpu().numpy()
            favourites = best_columns(prediction.log_probs).int().cpu().numpy()
            states = half_precision(prediction.states)
        for row, (place, source, target) in enumerate(zip(batch, sources, targets, strict=True)):
            rows = row, slice(len(target))
            keys[place] = Keys(
                np.array(source, np.int32),
                np.array(target, np.int32),
                favourites[rows],
                log_probs[rows],
                states[rows],
            )
    return keys
