"""Run one function on many indices, in order, on as many workers as pay off."""

import collections
import contextlib
import functools
import hashlib
import itertools
import pickle
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Result = TypeVar("Result")

BATCH_SECONDS = 0.02
SECONDS_ALONE = 0.05  # work shorter than this ends before a pool would have started
CHEAP_CALL_SECONDS = 2e-4  # calls shorter than this would only fight over the interpreter lock
CLUSTER_BATCH_FACTOR = 10  # a round trip to a cluster needs a longer batch to pay off
LARGE_ARRAY_BYTES = 4096

# For each of joblib's Dask backends, the futures of what its cluster holds, by content.
_on_cluster: weakref.WeakKeyDictionary[Any, dict[bytes, Any]] = weakref.WeakKeyDictionary()


class SingleThreadedBlas(contextlib.AbstractContextManager):
    """Holds BLAS to one thread while any caller, on any thread, is inside."""

    def __init__(self) -> None:
        self.lock, self.callers = threading.Lock(), 0

    @functools.cached_property
    def controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self.lock:
            if not self.callers:
                self.limits = self.controller.limit(limits=1, user_api="blas")
            self.callers += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if not self.callers:
                self.limits.restore_original_limits()


single_threaded_blas = SingleThreadedBlas()


def run_in_order(
    function: Callable[[int], Result],
    indices: Sequence[int],
    n_jobs: int | None,
    until: Callable[[Result], bool] = lambda _: False,
    label: str = "draws",
) -> list[Result]:
    """``function(i)`` for each index, up to the first result for which `until` is true.

    `until` sees the results in order, on the calling thread. With ``n_jobs=None`` the workers
    are those of an enclosing `joblib.parallel_config`, or else one thread per core once the
    work proves long enough. A terminal shows a progress bar after two seconds.
    """
    results: list[Result] = []
    backend, configured_jobs = joblib.parallel.get_active_backend()
    n_jobs = n_jobs or configured_jobs
    bar = tqdm(total=len(indices), desc=label, delay=2, leave=False, disable=None)

    def accept(result: Result) -> bool:
        results.append(result)
        bar.update()
        return until(result) or len(results) == len(indices)

    with bar, single_threaded_blas:
        start, fastest = time.perf_counter(), float("inf")
        for index in indices:
            before = time.perf_counter()
            if accept(function(index)):
                break
            now = time.perf_counter()
            fastest = min(fastest, now - before)
            worthwhile = now - start > SECONDS_ALONE and fastest > CHEAP_CALL_SECONDS
            if n_jobs != 1 and len(results) > 1 and (n_jobs or worthwhile):
                size = int(BATCH_SECONDS / (fastest + 1e-6)) + 1
                if hasattr(backend, "client"):
                    _run_on_cluster(function, indices[len(results) :], size, backend, accept)
                else:
                    _run_on_pool(function, indices[len(results) :], size, n_jobs or -1, accept)
                break
    return results


def _run_on_pool(
    function: Callable[[int], Result],
    indices: Sequence[int],
    batch_size: int,
    n_jobs: int,
    accept: Callable[[Result], bool],
) -> None:
    finished = False

    def batches() -> Iterator[object]:
        for start in range(0, len(indices), batch_size):
            if finished:
                return
            yield joblib.delayed(_run_batch)(function, indices[start : start + batch_size])

    pool = joblib.Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)
    for result in itertools.chain.from_iterable(pool(batches())):
        finished = finished or accept(result)


def _run_batch(function: Callable[[int], Result], indices: Sequence[int]) -> list[Result]:
    with single_threaded_blas:  # a worker may be another process
        return [function(index) for index in indices]


def _run_on_cluster(
    function: Callable[[int], Result],
    indices: Sequence[int],
    batch_size: int,
    backend: Any,
    accept: Callable[[Result], bool],
) -> None:
    """Run batches through the client of joblib's Dask backend.

    `joblib.Parallel` would send the function with every batch, and would wait for ever on a
    batch that Dask gives up on.
    """
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    ahead = 4 * max(backend.effective_n_jobs(-1), 1)
    size = min(CLUSTER_BATCH_FACTOR * batch_size, len(indices) // ahead + 1)
    parts = _send_once(function, backend)
    submit = functools.partial(backend.client.submit, pure=False, **backend.submit_kwargs)
    batches = (
        submit(_run_sent_batch, parts, indices[start : start + size])
        for start in range(0, len(indices), size)
    )
    running = collections.deque(itertools.islice(batches, ahead))
    try:
        with backend.retrieval_context():
            while running and not any(map(accept, running.popleft().result())):
                running.extend(itertools.islice(batches, 1))
    except (KilledWorker, CancelledError) as error:
        raise OSError(f"The Dask cluster gave up on the draws: {error}") from error
    finally:
        running.clear()  # Dask drops a task once nothing refers to it


def _send_once(function: Callable[[int], Result], backend: Any) -> list[Any]:
    """Futures of the function's pickle and of its large arrays, which later runs reuse.

    Each part is a task, not scattered data, so that Dask restores it when a worker dies.
    """
    import cloudpickle
    import dask

    arrays: list[memoryview] = []

    def keep_inside(buffer: pickle.PickleBuffer) -> bool:
        if large := buffer.raw().nbytes >= LARGE_ARRAY_BYTES:
            arrays.append(buffer.raw())
        return not large

    parts = [cloudpickle.dumps(function, protocol=5, buffer_callback=keep_inside), *arrays]
    digests = [hashlib.sha256(part).digest() for part in parts]
    held = _on_cluster.get(backend, {})
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        for digest, part in zip(digests, parts, strict=True):
            if digest not in held:
                held[digest] = backend.client.submit(bytearray, bytes(part), pure=False)
    _on_cluster[backend] = {digest: held[digest] for digest in digests}
    return [held[digest] for digest in digests]


def _run_sent_batch(parts: list[bytearray], indices: Sequence[int]) -> list[Any]:
    return _run_batch(pickle.loads(parts[0], buffers=parts[1:]), indices)
