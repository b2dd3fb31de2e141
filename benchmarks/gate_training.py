"""Fitting a gate to observed tokens, which come in named groups."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file

Groups = dict[str, dict[str, torch.Tensor]]


def losses(
    gate: torch.nn.Module, tokens: dict[str, torch.Tensor], rows: torch.Tensor
) -> torch.Tensor:
    columns = {name: column[rows] for name, column in tokens.items() if name != "held_out"}
    return gate.loss(**columns | {"features": columns["features"].float()})


def train(
    kind: type, groups: Groups, emphasis: dict[str, int], steps: int, width: int
) -> torch.nn.Module:
    torch.manual_seed(0)
    fields = next(iter(groups.values()))
    tokens = {name: torch.cat([group[name] for group in groups.values()]) for name in fields}
    weights = [
        torch.full([len(g["held_out"])], emphasis.get(name, 1)) for name, g in groups.items()
    ]
    rows = torch.arange(len(tokens["held_out"])).repeat_interleave(
        torch.cat(weights) * ~tokens["held_out"]
    )
    gate = kind(width)
    optimiser = torch.optim.AdamW(gate.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.05)
    for _ in range(steps):
        optimiser.zero_grad()
        losses(gate, tokens, rows[torch.randint(len(rows), [256])]).mean().backward()
        torch.nn.utils.clip_grad_norm_(gate.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    print(f"trained on {len(rows.unique()):,} tokens")
    return gate.requires_grad_(False)


def report(gate: torch.nn.Module, groups: Groups) -> None:
    print("loss a token, held out: the model alone → with the gate")
    for name, group in groups.items():
        rows = group["held_out"]
        plain, gated = -group["log_probs"][rows].mean(), losses(gate, group, rows).mean()
        print(f"{name:26}{plain:.3f} → {gated:.3f}")


def grouped(corpus: str, path: Path) -> Groups:
    """The columns of a file, which are named kind/field."""
    groups: Groups = {}
    for name, column in load_file(path).items():
        kind, _, field = name.partition("/")
        groups.setdefault(f"{corpus} {kind}", {})[field] = column
    return groups


def command(
    parser: ArgumentParser,
    kind: type,
    gather: Callable[[Path, bool], Groups],
    emphasis: dict[str, int],
    **defaults: object,
) -> None:
    parser.add_argument("--output", type=Path)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--width", type=int)
    parser.add_argument("--fresh", action="store_true", help="ignore the cached features")
    parser.set_defaults(**defaults)
    arguments = parser.parse_args()
    groups = gather(arguments.data, arguments.fresh)
    gate = train(kind, groups, emphasis, arguments.steps, arguments.width)
    gate.save(arguments.output)
    report(gate, groups)
