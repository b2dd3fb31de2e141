"""The thread limit: how many threads may compute at once, here and in the libraries we use.

This module does not import torch, since a warm start of an encoder does without it.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# Batches that run at once on the CPU, so that one's Python overlaps with the other's network.
WORKER_THREADS = 2
_WEIGHT_LOADERS = 4  # threads with which transformers reads a checkpoint

_thread = threading.local()
_lock = threading.Lock()
_torch_setting: int | None = None
_applied: int | None = None
_undo = ExitStack()


def usable_cores() -> int:
    """The number of cores in the CPU affinity, if the system has one, or else of all cores."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_limit() -> int:
    """Torch's number of threads, or OMP_NUM_THREADS before it is imported; at most the cores."""
    held: int | None = getattr(_thread, "limit", None)
    cores = usable_cores()
    return held or min(_from_torch() or _from_environment() or cores, cores)


def worker_count() -> int:
    return min(WORKER_THREADS, thread_limit())


def in_worker_thread() -> bool:
    return getattr(_thread, "is_worker", False)


def set_worker_thread(is_worker: bool) -> None:
    """Say whether this thread shares the thread limit with another that runs a model."""
    _thread.is_worker = is_worker


@contextmanager
def holding_limit() -> Iterator[int]:
    """Pin this thread's limit, so that our own changes to torch's threads do not lower it."""
    outer = getattr(_thread, "limit", None)
    _thread.limit = limit = apply_thread_limit()
    try:
        yield limit
    finally:
        _thread.limit = outer


def apply_thread_limit() -> int:
    """Pass the limit on to tokenizers, transformers and NumPy, for the whole process."""
    global _applied
    limit = thread_limit()
    with _lock:
        if limit != _applied:
            _undo.close()
            _applied = limit
            if limit < (os.cpu_count() or 1):
                _limit_libraries(limit)
    return limit


def _from_torch() -> int | None:
    """Only the main thread's number is followed: any other starts with the last that was set
    anywhere, which may be the 1 that we set beside ONNX Runtime."""
    global _torch_setting
    read = getattr(sys.modules.get("torch"), "get_num_threads", None)
    if read and (_torch_setting is None or threading.current_thread() is threading.main_thread()):
        _torch_setting = read()
    return _torch_setting


def _from_environment() -> int:
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(outermost) if outermost.isdecimal() else 0


def _limit_libraries(limit: int) -> None:
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    # For the pools that have not started yet: that of tokenizers, and SciPy's.
    variables = dict.fromkeys(["RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(limit))
    if limit == 1:
        variables["TOKENIZERS_PARALLELISM"] = "false"
    if limit < _WEIGHT_LOADERS:
        variables["HF_DEACTIVATE_ASYNC_LOAD"] = "1"
    for name in variables.keys() - os.environ.keys():
        os.environ[name] = variables[name]
        _undo.callback(os.environ.pop, name, None)
    # A BLAS that runs on OpenMP follows torch. NumPy's has a pool of its own.
    for blas in ThreadpoolController().select(threading_layer="pthreads").lib_controllers:
        if blas.num_threads > limit:
            _undo.callback(blas.set_num_threads, blas.num_threads)
            blas.set_num_threads(limit)
