"""Mending an article that agrees with the noun which it had in its entry, and not with its own.

With "Clean the wand → Reinige die Lanze" and "Rinse the filter → Spüle den Filter", the input
"Clean the filter" is spliced into "Reinige die Filter". The entry of "Filter" suggests "den", and
the model, without the memory, decides.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from omoide.text.segmentation.words import WORD, words
from omoide.text.syntax.placeholders import covered
from omoide.text.traced import Traced

LONGEST_ARTICLE = 5  # letters
MARGIN = 1.0  # of log-probability, by which the model must prefer the other article


def with_agreeing_articles(
    output: Traced, scores: Callable[[Sequence[str]], Sequence[float]]
) -> Traced:
    """`scores` gives the log-probabilities of some translations of the sentence."""
    found = WORD.finditer(covered(output.text, " "))
    for article, noun in reversed([*pairwise(found)]):
        start, end = article.span()
        if len(article[0]) > LONGEST_ARTICLE or output.text[end : noun.start()] != " ":
            continue
        first, second = output.origins[start], output.origins[noun.start()]
        if not (first and second) or first == second:
            continue
        bigrams = (bigram for each in (first, second) for bigram in pairwise(words(each.target)))
        own = {before for before, word in bigrams if word == noun[0].lower()}
        if len(own) == 1 and _are_forms(article[0].lower(), other := own.pop()):
            spelt = Traced.of(other.capitalize() if article[0].istitle() else other, second)
            mended = Traced.join([output[:start], spelt, output[end:]])
            old, new = scores([output.text, mended.text])
            output = mended if new > old + MARGIN else output
    return output


def _are_forms(one: str, other: str) -> bool:
    """Whether two short words may be forms of one, as "die" and "den", or "un" and "une"."""
    is_short = all(1 < len(each) <= LONGEST_ARTICLE and each.isalpha() for each in (one, other))
    return is_short and one != other and one[0] == other[0]
