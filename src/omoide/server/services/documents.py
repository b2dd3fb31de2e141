"""Searching, asking, inspecting, completing and correcting. What each loads is kept."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Generic, TypeVar

from omoide.memory.memory import Memory
from omoide.server.services.config import Choices
from omoide.server.services.request_queue import Lane
from omoide.tasks.search import Searcher

if TYPE_CHECKING:
    from omoide.tasks.ask import Answerer
    from omoide.tasks.complete.completer import Completer
    from omoide.tasks.correct import Corrector
    from omoide.tasks.inspect.inspector import Inspector

PLACES = 32  # for each share, in the queue

Result = TypeVar("Result")


class _Kept(Generic[Result]):
    """Keeps what `make` gives, until a memory has another kind or other languages."""

    def __init__(self, make: Callable[..., Result]) -> None:
        self._make = make
        self._made: dict[object, tuple[object, Result]] = {}

    def __call__(self, memories: Memory | tuple[Memory, ...], *options: object) -> Result:
        listed = memories if isinstance(memories, tuple) else (memories,)
        key, properties = (memories, options), [(each.kind, each.languages) for each in listed]
        made = self._made.get(key)
        if made is None or made[0] != properties:
            made = self._made[key] = properties, self._make(memories, *options)
        return made[1]


class Reading:
    """All but `concordance` may load a model or encode a memory, and so belong in `submit`."""

    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self._lane = Lane(PLACES)
        self.concordance = _Kept(lambda memory: Searcher(memory, method="bm25"))
        self.searcher, self.answerer = _Kept(self._searcher), _Kept(self._answerer)
        self.inspector, self.completer = _Kept(self._inspector), _Kept(self._completer)
        self.corrector = _Kept(self._corrector)

    def submit(self, work: Callable[[], Result]) -> Future[Sequence[Result]]:
        return self._lane.submit(lambda _: [work()], [None])

    def close(self) -> None:
        self._lane.close()

    def _searcher(self, memories: tuple[Memory, ...], method: str | None) -> Searcher:
        c = self._choices
        retriever = c.retriever if all(each.kind == "passages" for each in memories) else None
        retriever = None if method in ("bm25", "tfidf") else retriever
        return Searcher(
            memories, method=method, retriever=retriever, engine=c.engine, device=c.device
        )

    def _answerer(self, memories: tuple[Memory, ...]) -> "Answerer":
        from omoide.tasks.ask import Answerer

        c = self._choices
        return Answerer(
            memories, model=c.reader, retriever=c.retriever, engine=c.engine, device=c.device
        )

    def _inspector(self, memory: Memory) -> "Inspector":
        from omoide.tasks.inspect.inspector import Inspector

        c = self._choices
        return Inspector(memory, retriever=c.retriever, engine=c.engine, device=c.device)

    def _completer(self, memories: tuple[Memory, ...]) -> "Completer":
        from omoide.tasks.complete.completer import Completer

        c = self._choices
        return Completer(memories, model=c.language_model, engine=c.engine, device=c.device)

    def _corrector(self, memories: tuple[Memory, ...]) -> "Corrector":
        from omoide.methods.correction.eb_gec.method import EbGec
        from omoide.tasks.correct import Corrector

        c, method = self._choices, EbGec(prompt=self._choices.corrector_prompt)
        return Corrector(
            memories, model=c.corrector, method=method, engine=c.engine, device=c.device
        )
