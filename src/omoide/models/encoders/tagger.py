"""Named-entity recognition with a token classifier."""

from collections.abc import Sequence
from itertools import groupby

from omoide.models.encoders.encoder import Encoder


class Tagger:
    def __init__(self, name: str, device: str | None) -> None:
        self._reader = Encoder(name, "labels", None, device)
        labels = self._reader.checkpoint.config.get("id2label", {})
        self._labels: dict[int, str] = {int(id): label for id, label in labels.items()}

    def names(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        """The character spans of each text's entities. A word has its first token's label."""
        encodings = self._reader.tokenizer.encode_batch(list(texts))
        found = []
        for encoding, logits in zip(encodings, self._reader.each(encodings), strict=True):
            names: list[tuple[int, int]] = []
            previous = "O"
            for word, tokens in groupby(enumerate(encoding.word_ids), key=lambda each: each[1]):
                if word is None:
                    continue
                label = self._labels.get(int(logits[next(tokens)[0]].argmax()), "O")
                start, end = encoding.word_to_chars(word) or (0, 0)
                if label != "O":
                    continues = label.startswith("I-") and previous != "O"
                    names.append((names.pop()[0] if continues else start, end))
                previous = label
            found.append(names)
        return found
