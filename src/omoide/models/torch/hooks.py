"""Watching and changing what passes through a module, in one thread of those that share it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

from torch import Tensor, nn


def before(module: nn.Module, change: Callable[[Tensor], Tensor]) -> AbstractContextManager[object]:
    """Of a module that has a single input."""
    hook = _in_this_thread(lambda _, arguments: (change(arguments[0]),))
    return module.register_forward_pre_hook(hook)


def after(
    module: nn.Module, change: Callable[[Tensor, Tensor], Tensor | None]
) -> AbstractContextManager[object]:
    """`change` is given the first input and the first output, and may replace that."""

    def hook(_: nn.Module, arguments: tuple[Any, ...], named: dict[str, Any], result: Any) -> Any:
        given = arguments[0] if arguments else named["hidden_states"]
        if not isinstance(result, tuple):
            return change(given, result)
        changed = change(given, result[0])
        return None if changed is None else (changed, *result[1:])

    return module.register_forward_hook(_in_this_thread(hook), with_kwargs=True)


@contextmanager
def outputs_of(modules: Iterable[nn.Module]) -> Iterator[dict[nn.Module, Tensor]]:
    """The latest output of each."""
    seen: dict[nn.Module, Tensor] = {}

    def note(module: nn.Module, _given: Tensor, result: Tensor) -> None:
        seen[module] = result

    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(after(module, partial(note, module)))
        yield seen


def noting_finals(
    head: nn.Module, seen: list[Tensor], scored: bool
) -> AbstractContextManager[object]:
    """Add what an output layer is given to `seen`. Not `scored`, it makes no logits."""

    def note(finals: Tensor) -> Tensor:
        seen.append(finals)
        return finals if scored else finals[:, :0]

    return before(head, note)


def _in_this_thread(hook: Callable[..., Any]) -> Callable[..., Any]:
    thread = threading.get_ident()
    return lambda *given: hook(*given) if threading.get_ident() == thread else None
