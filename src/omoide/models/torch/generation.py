"""Hooks into transformers' `generate`. No other file depends on its internals.

`generate` shows a step's whole ids to `prepare_inputs_for_generation`, then calls the model. We
note the ids there and replace the logits in a forward hook: after all that the model does to
them, and before every logits processor. `forward` stays, since `generate` reads its signature.
"""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from omoide.core.errors import InputError, ModelError
from omoide.models.torch.external import ExternalModel

_REFUSED = {
    "inputs_embeds": "it hides the input's tokens; pass input_ids instead",
    "prefill_chunk_size": "it hides the whole prompt; leave it out",
    "assistant_early_exit": "its drafts skip the key layer; use prompt_lookup_num_tokens instead",
    "custom_generate": "another loop may pass the memory by; leave it out",
}


@dataclass(frozen=True)
class GenerateInputs:
    """What `generate` was given, before it made a row for each beam or sample."""

    tokens: Tensor | None  # [inputs, length]; None for a causal model with no prompt
    mask: Tensor | None


@dataclass(frozen=True)
class ForwardPass:
    """One forward pass. Its states and logits belong to the last positions of its tokens."""

    tokens: Tensor  # [rows, length], all of the decoder's so far
    mask: Tensor | None  # [rows, length], for a causal model
    states: Tensor  # [rows, positions that were not cached, dimensions]
    logits: Tensor  # [rows, at most as many, vocabulary]


Rescore = Callable[[ForwardPass], Tensor | None]  # other logits for the last positions, if any


@dataclass
class _Call:
    rescore: Rescore
    passes: int = 0
    due: tuple[Tensor, Tensor | None] | None = None  # the next pass's tokens and mask


@contextmanager
def intercepted(
    external: ExternalModel, begin: Callable[[GenerateInputs], Rescore]
) -> Iterator[None]:
    """Inside the block, each call of `generate` is rescored by what `begin` returns for it."""
    network, interceptor = external.network, _Interceptor(external, begin)
    with ExitStack() as undo:
        for name, wrapper in {
            "generate": interceptor.generate,
            "prepare_inputs_for_generation": interceptor.prepare,
            "get_compiled_call": lambda *_, **__: network.__call__,  # A search cannot be traced.
            "init_continuous_batching": _refuse_continuous_batching,
        }.items():
            undo.enter_context(_wrapped(network, name, wrapper))
        undo.enter_context(network.register_forward_hook(interceptor.rescore))
        undo.callback(interceptor.close)
        yield


class _Interceptor:
    def __init__(self, external: ExternalModel, begin: Callable[[GenerateInputs], Rescore]) -> None:
        self._external, self._begin, self._engine = external, begin, external.engine()
        self._thread = threading.local()
        self._change = threading.Condition()
        self._running, self._is_closed = 0, False

    def generate(self, original: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        with self._counted():
            self._external.require_unchanged()
            given = inspect.signature(original).bind(*arguments, **named).arguments | named
            call = _Call(self._begin(self._inputs(given)))
            outer, self._thread.call = self._call, call  # Token healing generates in `generate`.
            try:
                result = original(*arguments, **named)
            finally:
                self._thread.call = outer
        if not call.passes:
            raise ModelError(
                f"{self._external.name} generates in a way of its own, which passes the memory by; "
                "choose another model."
            )
        return result

    def prepare(self, original: Callable[..., Any], /, input_ids: Tensor, **named: Any) -> Any:
        call = self._call
        if call is None:
            raise ModelError(
                "This generation began without the memory; "
                "look up and call model.generate inside the block."
            )
        cache = named.get("cache")
        if not call.passes and cache is not None and cache.get_seq_length():
            raise InputError(
                "The memory needs the states of the tokens that this cache has read; "
                "pass the whole prompt, with no cache or an empty one."
            )
        inputs = original(input_ids, **named)
        if self._engine.key is self._external.network.get_output_embeddings():
            inputs.pop("logits_to_keep", None)  # It would hide the prompt's states.
        call.due = input_ids, named.get("attention_mask") if self._external.info.causal else None
        return inputs

    def rescore(self, _network: Any, _arguments: Any, output: Any) -> None:
        call = self._call
        if call is None or call.due is None:  # The user's own pass, or one that makes keys.
            return
        (tokens, mask), call.due = call.due, None
        call.passes += 1
        states = self._engine.states(len(tokens))
        device = states.device
        logits = call.rescore(
            ForwardPass(tokens.to(device), mask, states, output.logits.to(device))
        )
        if logits is not None:
            output.logits = logits

    def close(self) -> None:
        """Wait for other threads, whose outputs would otherwise go on without the memory."""
        with self._change:
            try:
                self._change.wait_for(lambda: not self._running)
            finally:
                self._is_closed = True

    @property
    def _call(self) -> _Call | None:
        return getattr(self._thread, "call", None)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        with self._change:
            if self._is_closed:
                raise ModelError("The memory is no longer attached; generate inside the block.")
            self._running += 1
        try:
            yield
        finally:
            with self._change:
                self._running -= 1
                self._change.notify_all()

    def _inputs(self, given: Mapping[str, Any]) -> GenerateInputs:
        configs = given.get("generation_config"), self._external.network.generation_config
        for name, reason in _REFUSED.items():
            configured = any(getattr(config, name, None) for config in configs)
            if given[name] is not None if name in given else configured:
                raise InputError(f"A memory cannot be used with {name}, since {reason}.")
        tokens = given.get("input_ids") if given.get("inputs") is None else given["inputs"]
        if tokens is None and not self._external.info.causal:
            raise InputError("The memory is searched by the source's tokens; pass input_ids.")
        return GenerateInputs(tokens, given.get("attention_mask"))


def _refuse_continuous_batching(*_: Any, **__: Any) -> None:
    raise InputError(
        "A memory cannot be used with continuous batching; call generate without a paged cache."
    )


@contextmanager
def _wrapped(network: Any, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Send one instance's method through `wrapper`, under the signature that `generate` reads."""
    original, own = getattr(network, name), vars(network).get(name)
    setattr(network, name, functools.wraps(original)(functools.partial(wrapper, original)))
    try:
        yield
    finally:
        if own is None:
            delattr(network, name)
        else:
            setattr(network, name, own)
