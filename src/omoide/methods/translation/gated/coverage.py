"""Coverage: whether a key translates a token of the input, and whether the output already has.

Each key is aligned to a token of its entry's source. If the input has that token too, its position
there is the key's *anchor*; or else that of a word of the input which, by the lexicon, the key's
word translates. The end token is anchored at the end of the input.
"""

import numpy as np
import torch
from torch import Tensor

UNANCHORED = -1
_EDGE = -1  # stands before and after each source


def find_anchors(
    rows: np.ndarray,
    owners: np.ndarray,
    sources: np.ndarray,
    lengths: np.ndarray,
    given: np.ndarray,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each key's anchor among the input tokens `given`, and its alignment features.

    `owners` holds each key's entry. The entries' `sources` lie end to end, with these `lengths`.
    """
    ends = np.cumsum(lengths)
    framed = np.insert(sources, np.append(0, ends), _EDGE)  # so the end token is linked to an edge
    link = (ends - lengths)[owners] + owners + 1 + rows["link"]
    own = np.concatenate([[_EDGE], given, [_EDGE, _EDGE]])
    same = framed[link, None] == own[1:-1]  # [keys, positions in the input]
    before = framed[link - 1, None] == own[:-2]
    after = np.append(framed, _EDGE - 1)[link + 1, None] == own[2:]
    # If the input repeats the token, prefer the same adjacent tokens, then the same position.
    along = (rows["link"] / (lengths + 1)[owners]).astype(np.float32)[:, None]
    gaps = np.abs(along - np.arange(len(given) + 1, dtype=np.float32) / (len(given) + 1))
    anchors = ((2 - gaps + before + after) * same).argmax(1)
    best = np.arange(len(rows)), anchors
    is_anchored, strength = same[best], rows["link_strength"] / 255
    return np.where(is_anchored, anchors, UNANCHORED), {
        "link_strength": strength,
        "is_anchored": is_anchored,
        "unanchored_link_strength": strength * ~is_anchored,
        "anchor_left_matches": is_anchored & before[best],
        "anchor_right_matches": is_anchored & after[best],
        "previous_is_anchored": np.roll(is_anchored, 1),
        "next_is_anchored": np.roll(is_anchored, -1),
    }


class TokenAnchors:
    """A table from an input of the batch and a written token to that token's likeliest anchor."""

    def __init__(self, table: np.ndarray, device: torch.device) -> None:
        """`table` [3, n] holds inputs, tokens and anchors. Of duplicates, the first counts."""
        inputs, tokens, anchors = table
        codes, firsts = np.unique(np.append(inputs << 32 | tokens, 1 << 62), return_index=True)
        self._codes = torch.from_numpy(codes).to(device)
        self._anchors = torch.from_numpy(np.append(anchors, UNANCHORED)[firsts]).to(device)

    def of(self, output: Tensor, inputs: Tensor) -> Tensor:
        codes = (inputs[:, None] << 32) + output
        places = torch.searchsorted(self._codes, codes)
        return self._anchors[places].where(self._codes[places] == codes, UNANCHORED)


def coverage_features(written: Tensor, anchors: Tensor, sources: Tensor) -> dict[str, Tensor]:
    """`written` [rows, length] are the output's anchors, and `anchors` [rows, n, k] the keys'."""
    n, places = anchors.shape[1], torch.arange(sources.shape[1] + 1, device=anchors.device)
    written = torch.nn.functional.pad(written, (1, 0), value=UNANCHORED)
    counts = (written[..., None] == places).cumsum(1)[:, -n:]  # [rows, n, places]
    is_open = counts == 0
    open_before = is_open.cumsum(-1) - is_open.long()
    lengths = (sources >= 0).sum(1)[:, None, None]
    is_anchored, at = anchors >= 0, anchors.clamp(min=0)
    last, reached = written[:, -n:, None], written.cummax(1).values[:, -n:, None]
    return {
        "times_covered": counts.gather(-1, at).clamp(max=3) * is_anchored / 2,
        "repeats_anchor": is_anchored & (anchors == last),
        "anchor_jump": (anchors - last).clamp(-4, 4) * (is_anchored & (last >= 0)) / 4,
        "skipped_tokens": open_before.gather(-1, at).clamp(max=8) * is_anchored / 4,
        "uncovered_fraction": open_before.gather(-1, lengths.expand(-1, n, 1)) / lengths.clamp(1),
        "uncovered_tail": (lengths - 1 - reached).clamp(0, 8) / 4,
    }
