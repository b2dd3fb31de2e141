"""Word alignment of an entry, to tell which of its target tokens translate words of the input."""

from bisect import bisect_right
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from rapidfuzz.distance import LCSseq

from omoide.models.model import Model
from omoide.search.datastore.key_rows import PairKeys
from omoide.text.segmentation.words import WORD

END = ""  # the last word of every text, which the end token translates
WEAKEST = 0.6  # of a word's strongest link; its last subwords tend to look at the next word


@dataclass(frozen=True)
class AlignedPair:
    """A pair in which each target token is linked to the source words that it translates."""

    source: Sequence[str]
    target: Sequence[int]
    links: Sequence[Collection[int]]

    @classmethod
    def of(cls, model: Model, keys: PairKeys) -> "AlignedPair":
        """Read the alignment from an entry's keys. The subwords of a word share their links."""
        source, source_word = words_of(model, keys.source.tolist())
        target = keys.tokens.tolist()
        _, target_word = words_of(model, target[:-1])
        rows, by_word = keys.rows, dict[int, dict[int, int]]()
        for word, link, strength in zip(
            target_word, rows["link"].tolist(), rows["link_strength"].tolist(), strict=True
        ):
            its, place = by_word.setdefault(word, {}), source_word[link]
            its[place] = max(its.get(place, 0), strength)
        links = {
            word: {place for place, each in its.items() if each >= WEAKEST * max(its.values())}
            for word, its in by_word.items()
        }
        return cls(source, target, [links[word] for word in target_word])

    def within(self, matched: Collection[int]) -> list[bool]:
        """For each token, whether it translates no source word but these."""
        return [all(place in matched for place in its) for its in self.links]

    def related(self, matched: Collection[int]) -> list[bool]:
        """For each token, whether it translates some of these source words, and no other."""
        return [ok and bool(its) for ok, its in zip(self.within(matched), self.links, strict=True)]


def words_of(model: Model, tokens: Sequence[int]) -> tuple[list[str], list[int]]:
    """The words that the tokens spell, and each token's word index. Both lists end with END."""
    texts = [model.tokenizer.text_of(token) or "\ufffd" for token in tokens]
    found = list(WORD.finditer("".join(texts)))
    ends = [word.end() for word in found]
    # A token that is only a space belongs to the word after it.
    places = [bisect_right(ends, end - 1) for end in accumulate(map(len, texts))]
    return [*(word[0].lower() for word in found), END], [*places, len(found)]


def common_subsequence(text: Sequence[Hashable], other: Sequence[Hashable]) -> set[int]:
    """The indices in `other` of a longest common subsequence."""
    runs = LCSseq.editops(text, other).as_matching_blocks()
    return {run.b + step for run in runs for step in range(run.size)}
