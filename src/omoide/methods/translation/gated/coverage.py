"""Whether a key translates something that the input has, and whether the output has that already.

Each key is linked to a token of its entry's source. Where the input has that token too, its place
there is the key's *anchor*. The end token is anchored at the input's end.
"""

import numpy as np
import torch
from torch import Tensor

from omoide.models.tensors import side_by_side

UNANCHORED = -1
_EDGE = -1  # before and after each source


def anchored(
    rows: np.ndarray,
    owners: np.ndarray,
    sources: np.ndarray,
    lengths: np.ndarray,
    given: np.ndarray,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The keys' anchors among the `given` tokens, and facts about them.

    `sources` lie end to end, and have these `lengths`.
    """
    ends = np.cumsum(lengths)
    framed = np.insert(sources, np.append(0, ends), _EDGE)  # so the end token is linked to an edge
    link = (ends - lengths)[owners] + owners + 1 + rows["link"]
    own = np.concatenate([[_EDGE], given, [_EDGE, _EDGE]])
    same = framed[link, None] == own[1:-1]  # [keys, places in the input]
    before = framed[link - 1, None] == own[:-2]
    after = np.append(framed, _EDGE - 1)[link + 1, None] == own[2:]
    # Of a token's several places, that with the same neighbours, or else as far along.
    along = (rows["link"] / (lengths + 1)[owners]).astype(np.float32)[:, None]
    gaps = np.abs(along - np.arange(len(given) + 1, dtype=np.float32) / (len(given) + 1))
    best = np.arange(len(rows)), ((2 - gaps + before + after) * same).argmax(1)
    has, strength = same[best], rows["link_strength"] / 255
    facts = [strength, has, strength * ~has, has & before[best], has & after[best]]
    return np.where(has, best[1], UNANCHORED), [*facts, np.roll(has, 1), np.roll(has, -1)]


class Anchors:
    """For each input of a batch, the anchor that a token most likely has, if it is written."""

    def __init__(self, table: np.ndarray, device: torch.device) -> None:
        """Of several columns for one input and token, the first counts."""
        inputs, tokens, anchors = table
        names, firsts = np.unique(np.append(inputs << 32 | tokens, 1 << 62), return_index=True)
        self._names = torch.from_numpy(names).to(device)
        self._anchors = torch.from_numpy(np.append(anchors, UNANCHORED)[firsts]).to(device)

    def of(self, output: Tensor, inputs: Tensor) -> Tensor:
        names = (inputs[:, None] << 32) + output
        places = torch.searchsorted(self._names, names)
        return self._anchors[places].where(self._names[places] == names, UNANCHORED)


def coverage(written: Tensor, anchors: Tensor, sources: Tensor) -> Tensor:
    """From the anchors of the output [rows, length] and of the neighbours [rows, n, k]."""
    n, places = anchors.shape[1], torch.arange(sources.shape[1] + 1, device=anchors.device)
    written = torch.nn.functional.pad(written, (1, 0), value=UNANCHORED)
    counts = (written[..., None] == places).cumsum(1)[:, -n:]  # [rows, n, places]
    is_open = counts == 0
    open_before = is_open.cumsum(-1) - is_open.long()
    lengths = (sources >= 0).sum(1)[:, None, None]
    has, at = anchors >= 0, anchors.clamp(min=0)
    last = written[:, -n:, None]
    return side_by_side(
        counts.gather(-1, at).clamp(max=3) * has / 2,
        has & (anchors == last),
        (anchors - last).clamp(-4, 4) * (has & (last >= 0)) / 4,
        open_before.gather(-1, at).clamp(max=8) * has / 4,
        open_before.gather(-1, lengths.expand(-1, n, 1)) / lengths.clamp(min=1),
    )
