"""A request queue with dynamic batching and fair scheduling between tenants."""

import bisect
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from omoide.models.threads import set_worker_thread
from omoide.server.services.errors import BusyError
from omoide.server.services.tenants import Tenant, current_tenant

LINGER_SHARE = 0.15  # of the last batch's time, spent waiting for its clients to return…
LONGEST_LINGER = 0.1  # …up to this many seconds

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class _QueuedRequest:
    work: Callable[[Sequence[Any]], Sequence[Any]]
    items: Sequence[Any]
    size: int
    future: Future[Any]
    tenant: Tenant
    turn: int


class RequestQueue:
    """Runs requests that have equal `work` in one batch, of a total size of up to `largest`.

    Each tenant may have `capacity` requests waiting. Tenants are served round-robin, each with its
    oldest request first.

    Several threads divide the requests evenly, so that one runs Python while another runs the
    model, and a sentence that needs retries delays only its own batch.
    """

    def __init__(self, capacity: int, largest: int = 0, threads: int = 1) -> None:
        self._capacity, self._largest, self._threads = capacity, largest, threads
        self._running = 0  # requests
        self._waiting: list[_QueuedRequest] = []  # by turn
        self._turn = 0  # of the last batch
        self._changed = threading.Condition()
        self._is_closed = False
        for _ in range(threads):
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(
        self,
        work: Callable[[Sequence[Item]], Sequence[Result]],
        items: Sequence[Item],
        size: int = 1,
    ) -> Future[Sequence[Result]]:
        """Queue `items` for `work`, which returns one result for each item."""
        tenant = current_tenant.get()
        with self._changed:
            turns = [each.turn for each in self._waiting if each.tenant == tenant]
            if len(turns) >= self._capacity:
                raise BusyError(
                    f"{self._capacity} requests are waiting already; try again shortly."
                )
            turn = (turns[-1] if turns else self._turn) + 1
            waiting = _QueuedRequest(work, items, size, Future(), tenant, turn)
            bisect.insort(self._waiting, waiting, key=lambda each: each.turn)
            self._changed.notify_all()
        return waiting.future

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _serve(self) -> None:
        expected, linger = 0, 0.0
        while batch := self._next(expected, linger):
            start = time.monotonic()
            running = [each for each in batch if each.future.set_running_or_notify_cancel()]
            outcomes = _outcomes(running) if running else []
            with self._changed:
                expected = self._fair_share()
                self._running -= len(batch)
            # Clients that wait for a reply ask again at once. Without a pause for them, they
            # would split into two groups that take turns, each with half a batch.
            linger = min(LONGEST_LINGER, LINGER_SHARE * (time.monotonic() - start))
            for each, outcome in zip(running, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    each.future.set_exception(outcome)
                else:
                    each.future.set_result(outcome)

    def _fair_share(self) -> int:
        return math.ceil((self._running + len(self._waiting)) / self._threads)

    def _next(self, expected: int, linger: float) -> list[_QueuedRequest]:
        with self._changed:
            if self._largest:
                self._changed.wait_for(lambda: len(self._waiting) >= expected, linger)
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            batch: list[_QueuedRequest] = []
            room, most = self._largest, self._fair_share()
            for each in self._waiting if not self._is_closed else ():
                fits = each.size <= room and len(batch) < most
                if not batch or (fits and each.work == batch[0].work):
                    batch.append(each)
                    room -= each.size
            self._waiting = [each for each in self._waiting if each not in batch]
            self._turn = batch[0].turn if batch else self._turn
            set_worker_thread(self._threads > 1 and bool(self._running or self._waiting))
            self._running += len(batch)
            return batch


def _outcomes(batch: Sequence[_QueuedRequest]) -> list[Sequence[Any] | Exception]:
    """Run a batch. If it fails, retry each request alone, so that only the faulty one fails."""
    try:
        results = iter(batch[0].work([item for each in batch for item in each.items]))
        return [[next(results) for _ in each.items] for each in batch]
    except Exception as error:
        return [error] if len(batch) == 1 else [_outcomes([each])[0] for each in batch]
