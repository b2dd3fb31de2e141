"""The gate's features, one neighbour at a time in plain Python: the slow twin of the fast code.

It knows one input and one step, and has no batches, tables or padding.
"""

import functools
import math
from dataclasses import dataclass
from itertools import pairwise

from omoide.core.seams import CHARACTERS
from omoide.search.alignment.lexicon import stem, word_ids
from omoide.text.segmentation.words import WORD

K, CONTEXT = 16, 6


@dataclass(frozen=True, eq=False)
class StoredPair:
    source: list
    target: list
    fuzzy_score: float
    is_reference: bool


@dataclass(frozen=True, eq=False)
class Key:
    pair: StoredPair
    position: int
    top_token: int
    log_prob: float
    link: int
    link_strength: float
    state: list

    @property
    def token(self):
        return self.pair.target[self.position]


def clip(value, lowest, highest):
    return max(lowest, min(value, highest))


def fraction(truths):
    truths = list(truths)
    return sum(truths) / len(truths) if truths else 0


def common_prefix(first, second):
    return sum(first[:n] == second[:n] for n in range(1, min(len(first), len(second)) + 1))


def token_at(tokens, position):
    """Both edges of a text count as one token, and nothing lies beyond them."""
    if position in (-1, len(tokens)):
        return "edge"
    return tokens[position] if position < len(tokens) else object()


class ReferenceFeatures:
    def __init__(self, model, retrieved):
        self.model, self.input = model, list(retrieved.source)
        self.pairs, self.keys, self.lexicon = [], [], retrieved.lexicon
        for hit, keys in zip(retrieved.hits, retrieved.keys, strict=True):
            sides = keys.source.tolist(), keys.tokens.tolist()
            self.pairs.append(pair := StoredPair(*sides, hit.score, hit.is_reference))
            for position, (row, state) in enumerate(zip(keys.rows, keys.states, strict=True)):
                stored = int(row["argmax"]), max(float(row["log_prob"]), -15)
                link = int(row["link"]), int(row["link_strength"]) / 255
                self.keys.append(Key(pair, position, *stored, *link, state.tolist()))

    def distances(self, query):
        return [math.dist(query, key.state) ** 2 for key in self.keys]

    def features(self, places, query, log_probs, output):
        """For each of the keys at `places`, nearest first, its features by name."""
        distances, neighbours = self.distances(query), [self.keys[place] for place in places]
        mean = sum(distances) / len(distances)
        relative = [min(distances[place] / mean, 2) for place in places]
        tokens = [self.proposed_token(key, log_probs) for key in neighbours]
        return [
            self.entry_features(key)
            | self.token_features(key)
            | self.alignment_features(key)
            | self.word_features(key)
            | self.distance_features(n, neighbours, relative, tokens)
            | self.model_features(key, token, log_probs)
            | self.output_features(key, token, output)
            | self.coverage_features(key, output)
            for n, (key, token) in enumerate(zip(neighbours, tokens, strict=True))
        ]

    def proposed_token(self, key, log_probs):
        """A number stands for the model's likeliest number, unless it is part of a mask token."""
        tokenizer = self.model.tokenizer
        is_masked = key.position and key.pair.target[key.position - 1] in tokenizer.percent_signs
        if key.token in tokenizer.numerals and not is_masked:
            return max(tokenizer.numerals, key=log_probs.__getitem__)
        return key.token

    def entry_features(self, key):
        source, given = key.pair.source, self.input
        longer = max(len(source), len(given))
        diagonal = key.position * len(source) // len(key.pair.target)
        lacking = "".join("." if token in source else "x" for token in given)
        window = source[max(0, diagonal - 2) : diagonal + 3]
        return {
            "fuzzy_score": key.pair.fuzzy_score,
            "entry_overlap": fraction(token in given for token in source),
            "input_overlap": fraction(token in source for token in given),
            "window_overlap": fraction(token in given for token in window),
            "length_ratio": math.log((len(source) + 1) / (len(given) + 1)),
            "best_fuzzy_score": max(pair.fuzzy_score for pair in self.pairs),
            "entry_count": math.log(len(self.pairs)) / 4,
            "input_length": math.log(1 + len(given)) / 4,
            "common_prefix": common_prefix(source, given) / longer,
            "common_suffix": common_prefix(source[::-1], given[::-1]) / longer,
            "longest_gap": min(max(map(len, lacking.split("."))), 8) / 4,
            "is_reference": key.pair.is_reference,
        }

    def token_features(self, key):
        token, source = key.token, key.pair.source
        with_token = {pair for pair in self.pairs if token in pair.target}
        dice = {}
        for other in {each for pair in self.pairs for each in pair.source}:
            with_other = {pair for pair in self.pairs if other in pair.source}
            dice[other] = 2 * len(with_token & with_other) / (len(with_token) + len(with_other) + 1)
        return {
            "stored_log_prob": key.log_prob / 5,
            "stored_prob": math.exp(key.log_prob),
            "stored_progress": key.position / (len(source) + 3),
            "is_end": token == self.model.info.end,
            "is_unknown_character": token >= CHARACTERS,
            "is_in_input": token in self.input,
            "is_copied": token in source,
            "is_copied_not_in_input": token in source and token not in self.input,
            "dice_with_input": max((dice[t] for t in dice if t in self.input), default=0),
            "dice_with_others": max((dice[t] for t in dice if t not in self.input), default=0),
            "entry_frequency": math.log(len(with_token)) / 3,
        }

    def matches(self, key, position, offset):
        """Whether the entry beside the key's link has the token of the input beside `position`."""
        return token_at(key.pair.source, key.link + offset) == token_at(
            self.input, position + offset
        )

    def anchor(self, key):
        def merit(position):
            gap = abs(key.link / (len(key.pair.source) + 1) - position / (len(self.input) + 1))
            return self.matches(key, position, -1) + self.matches(key, position, 1) - gap

        positions = [each for each in range(len(self.input) + 1) if self.matches(key, each, 0)]
        return max(positions, key=merit, default=None)

    def alignment_features(self, key):
        anchor, place = self.anchor(key), self.keys.index(key)
        is_anchored = anchor is not None
        # The keys form a ring, so an entry's first key follows the end token of another entry.
        previous, following = self.keys[place - 1], self.keys[(place + 1) % len(self.keys)]
        return {
            "link_strength": key.link_strength,
            "is_anchored": is_anchored,
            "unanchored_link_strength": 0 if is_anchored else key.link_strength,
            "anchor_left_matches": is_anchored and self.matches(key, anchor, -1),
            "anchor_right_matches": is_anchored and self.matches(key, anchor, 1),
            "previous_is_anchored": self.anchor(previous) is not None,
            "next_is_anchored": self.anchor(following) is not None,
        }

    def word_at(self, tokens, position):
        """The word that a token is a part of, and how many of its letters precede the token."""
        pieces = [self.model.tokenizer.text_of(token) for token in tokens]
        if position < len(tokens) and pieces[position].strip():
            end = len("".join(pieces[: position + 1]))
            start = end - len(pieces[position].lstrip())
            for word in WORD.finditer("".join(pieces)):
                if word[0][0].isalpha() and word.start() < end and start < word.end():
                    return word[0], max(0, start - word.start())
        return None, None

    def words_in(self, tokens):
        """The words, by the positions of their first tokens."""
        found = {position: self.word_at(tokens, position) for position in range(len(tokens))}
        return {position: word for position, (word, before) in found.items() if before == 0}

    def probabilities(self, source, target):
        if not target:
            return 0, 0
        forward, backward = self.lexicon.associations(word_ids([source]), word_ids([target]))
        return forward.item(), backward.item()

    def linked_positions(self, key):
        linked, _ = self.word_at(key.pair.source, key.link)
        given = self.words_in(self.input)
        return [place for place in given if linked and stem(given[place]) == stem(linked)]

    def word_features(self, key):
        word, before = self.word_at(key.pair.target, key.position)
        part = word[before:] if word and before >= 4 else word
        given, own = (list(self.words_in(each).values()) for each in (self.input, key.pair.source))
        missing = [each for each in given if stem(each) not in map(stem, own)]
        surplus = [each for each in own if stem(each) not in map(stem, given)]
        seen, best = (x.item() for x in self.lexicon.of_targets(word_ids([word or "."])))

        def highest(sources, target, direction):
            return max((self.probabilities(s, target)[direction] for s in sources), default=0)

        def preference(source):
            seen, best = (each.item() for each in self.lexicon.of_sources(word_ids([source])))
            return self.probabilities(source, word)[0] * (seen + 0.5) / (best + 0.5)

        return {
            "starts_word": before == 0,
            "word_is_in_input": bool(word) and stem(word) in map(stem, given),
            "linked_word_is_in_input": bool(self.linked_positions(key)),
            "coverage": highest(given, word, 0),
            "support": highest(given, word, 1),
            "coverage_elsewhere": highest(surplus, word, 0),
            "support_elsewhere": highest(surplus, word, 1),
            "part_support": highest(given, part, 1),
            "preference": max(map(preference, given), default=0),
            "word_count": math.log(1 + seen) / 4,
            "word_is_linked": best / (seen + 0.5),
            "missing_words": min(len(missing), 6) / 3,
            "surplus_words": min(len(surplus), 6) / 3,
        }

    @functools.cache  # noqa: B019
    def any_anchor(self, key):
        """By the linked token, or else by the linked word, or else by the lexicon."""
        word, _ = self.word_at(key.pair.target, key.position)
        given = self.words_in(self.input)
        strengths = {place: max(self.probabilities(given[place], word)) for place in given}
        translated = sorted((p for p in given if strengths[p] >= 0.3), key=lambda p: -strengths[p])
        found = [self.anchor(key), *self.linked_positions(key), *translated]
        return next((each for each in found if each is not None), None)

    def distance_features(self, n, neighbours, relative, tokens):
        # A missing neighbour counts as one at the greatest distance, with no token.
        logs = [math.log(each + 0.003) / 2 for each in relative + [2] * (K - len(relative))]
        votes = [math.exp(-6 * each) for each in logs]
        agreeing = [other for other, token in enumerate(tokens) if token == tokens[n]]
        return {
            "distance": relative[n],
            "log_distance": logs[n],
            "nearest_log_distance": logs[0],
            "log_distance_gap": logs[n] - logs[0],
            "agreement": len(agreeing) / K,
            "weighted_agreement": sum(votes[other] for other in agreeing) / sum(votes),
            "best_neighbour_fuzzy_score": max(key.pair.fuzzy_score for key in neighbours),
        }

    def model_features(self, key, token, log_probs):
        (token,) = self.model.known([token])
        top = log_probs.index(max(log_probs))
        floored = [max(each, -15) for each in log_probs]
        return {
            "log_prob": floored[token] / 5,
            "prob": math.exp(floored[token]),
            "top_log_prob": floored[top] / 5,
            "top_prob": math.exp(floored[top]),
            "old_top_log_prob": floored[key.top_token] / 5,
            "log_prob_change": (floored[token] - key.log_prob) / 5,
            "abs_log_prob_change": abs(floored[token] - key.log_prob) / 5,
            "is_top": token == top,
            "top_is_unchanged": key.top_token == top,
            "was_top": key.top_token == token,
            "top_is_in_input": top in self.input,
            "end_log_prob": floored[self.model.info.end] / 5,
        }

    def output_features(self, key, token, output):
        def latest_first(tokens):
            return (tokens[::-1] + ["start"] * CONTEXT)[:CONTEXT]

        continued = common_prefix(
            latest_first(key.pair.target[: key.position]), latest_first(output)
        )
        progress = len(output) / (len(self.input) + 3)
        return {
            "continues_1": continued >= 1,
            "continues_2": continued >= 2,
            "continues_3": continued >= 3,
            "continued_length": continued / CONTEXT,
            "times_written": min(output.count(token), 3) / 2,
            "copies_due": clip(self.input.count(token) - output.count(token), -1, 1),
            "repeats_bigram": bool(output) and (output[-1], token) in pairwise(output),
            "progress": min(progress, 3),
            "progress_gap": min(abs(progress - key.position / (len(key.pair.source) + 3)), 2),
        }

    def written_anchor(self, token):
        """That of the surest key with this token, or else the token's own place in the input."""
        keys = [key for key in self.keys if key.token == token and self.any_anchor(key) is not None]
        if keys:
            return self.any_anchor(max(keys, key=lambda k: k.pair.fuzzy_score + k.link_strength))
        return self.input.index(token) if token in self.input else None

    def coverage_features(self, key, output):
        anchor, covered = self.any_anchor(key), [self.written_anchor(token) for token in output]
        last = covered[-1] if covered else None
        uncovered = [position for position in range(len(self.input)) if position not in covered]
        is_anchored = anchor is not None
        reached = max((each for each in covered if each is not None), default=-1)
        return {
            "times_covered": is_anchored and min(covered.count(anchor), 3) / 2,
            "repeats_anchor": is_anchored and anchor == last,
            "anchor_jump": is_anchored and last is not None and clip(anchor - last, -4, 4) / 4,
            "skipped_tokens": is_anchored and min(sum(p < anchor for p in uncovered), 8) / 4,
            "uncovered_fraction": len(uncovered) / len(self.input),
            "uncovered_tail": clip(len(self.input) - 1 - reached, 0, 8) / 4,
        }
