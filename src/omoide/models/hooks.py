"""Watching and changing what passes through a module, in one thread of those that share it."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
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


def _in_this_thread(hook: Callable[..., Any]) -> Callable[..., Any]:
    thread = threading.get_ident()
    return lambda *given: hook(*given) if threading.get_ident() == thread else None
