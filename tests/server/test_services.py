import threading
from concurrent.futures import wait
from contextvars import copy_context

import pytest

import omoide
from omoide.core.errors import LanguageError
from omoide.models.threads import in_worker_thread
from omoide.server.services.config import ServerConfig
from omoide.server.services.errors import BusyError
from omoide.server.services.request_queue import RequestQueue
from omoide.server.services.tenants import Tenant, current_tenant
from omoide.server.services.workspace import Workspace


def test_a_slow_batch_holds_up_only_its_own_thread():
    queue, started, go = (
        RequestQueue(capacity=6, largest=4, threads=2),
        threading.Event(),
        threading.Event(),
    )

    def hold(items):
        started.set()
        go.wait()
        return items

    slow = queue.submit(hold, [0])
    started.wait()
    assert queue.submit(lambda items: [in_worker_thread()], [1]).result(timeout=60) == [True]
    assert not slow.done()
    go.set()
    assert slow.result() == [0]
    queue.close()


def test_what_waits_together_is_done_together_and_a_fault_stays_with_its_request():
    queue, batches = RequestQueue(capacity=6, largest=4), []
    started, go = threading.Event(), threading.Event()

    def hold(items):
        started.set()
        go.wait()
        return items

    def invert(items):
        batches.append(items)
        return [1 / each for each in items]

    queue.submit(hold, [0])
    started.wait()
    waiting = [queue.submit(invert, items, len(items)) for items in ([1, 2], [9], [4], [0, 5], [8])]
    other = queue.submit(list, ["x"])
    with pytest.raises(BusyError):
        queue.submit(invert, [1])
    waiting[1].cancel()
    go.set()
    assert other.result() == ["x"]
    assert [waiting[n].result() for n in (0, 2, 4)] == [[1, 0.5], [0.25], [0.125]]
    assert isinstance(waiting[3].exception(), ZeroDivisionError)
    assert batches == [[1, 2, 4], [0, 5, 8], [0, 5], [8]]
    queue.close()


def test_each_tenant_has_its_own_places_and_the_tenants_take_turns():
    queue, order = RequestQueue(capacity=3), []
    started, go = threading.Event(), threading.Event()

    def submit(client, item):
        context = copy_context()
        context.run(current_tenant.set, Tenant(client))
        return context.run(queue.submit, lambda items: [order.extend(items)], [item])

    queue.submit(lambda items: [(started.set(), go.wait())], [0])
    started.wait()
    waiting = [submit("a", f"a{n}") for n in range(3)]
    with pytest.raises(BusyError):
        submit("a", "a3")
    waiting += [submit("b", f"b{n}") for n in range(2)]
    go.set()
    wait(waiting)
    assert order == ["a0", "b0", "a1", "b1", "a2"]
    queue.close()


def test_a_stack_never_mixes_variants(tmp_path):
    memories = {}
    for target in "pt", "pt-BR", "pt-PT", "zh-Hant":
        memories[target] = omoide.Memory.open(tmp_path / target, create=True)
        memories[target].add("a", "b", languages=("en", target))
    workspace = Workspace(None, list(memories.values()), ServerConfig())

    def stacked(target):
        return [each.path.name for each in workspace.stack("en-GB", target).memories]

    assert stacked("pt_pt") == ["pt", "pt-PT"]
    assert stacked("pt-BR") == stacked("pt") == stacked(None) == ["pt", "pt-BR"]
    assert stacked("zh-TW") == ["zh-Hant"]
    with pytest.raises(LanguageError, match="not served"):
        stacked("zh-CN")
