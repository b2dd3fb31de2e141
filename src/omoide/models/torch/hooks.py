"""PyTorch forward hooks that act only in the thread that registered them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

from torch import Tensor, nn


def before(module: nn.Module, change: Callable[[Tensor], Tensor]) -> AbstractContextManager[object]:
    """Replace the input of a module that takes a single one."""
    hook = _in_this_thread(lambda _, arguments: (change(arguments[0]),))
    return module.register_forward_pre_hook(hook)


def after(
    module: nn.Module, change: Callable[[Tensor, Tensor], Tensor | None]
) -> AbstractContextManager[object]:
    """Call `change` with a module's first input and output. It may return another output."""

    def hook(_: nn.Module, arguments: tuple[Any, ...], named: dict[str, Any], result: Any) -> Any:
        given = arguments[0] if arguments else named["hidden_states"]
        if not isinstance(result, tuple):
            return change(given, result)
        changed = change(given, result[0])
        return None if changed is None else (changed, *result[1:])

    return module.register_forward_hook(_in_this_thread(hook), with_kwargs=True)


@contextmanager
def outputs_of(modules: Iterable[nn.Module]) -> Iterator[dict[nn.Module, Tensor]]:
    """Record the latest output of each module."""
    seen: dict[nn.Module, Tensor] = {}

    def record(module: nn.Module, _given: Tensor, result: Tensor) -> None:
        seen[module] = result

    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(after(module, partial(record, module)))
        yield seen


def recording_finals(
    head: nn.Module, seen: list[Tensor], scored: bool
) -> AbstractContextManager[object]:
    """Append the output layer's input to `seen`. Unless `scored`, no logits are computed."""

    def record(finals: Tensor) -> Tensor:
        seen.append(finals)
        return finals if scored else finals[:, :0]

    return before(head, record)


def _in_this_thread(hook: Callable[..., Any]) -> Callable[..., Any]:
    thread = threading.get_ident()
    return lambda *given: hook(*given) if threading.get_ident() == thread else None
