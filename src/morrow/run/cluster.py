"""Working on a Dask cluster. The chunks are those of one process, and so are the numbers."""

import logging
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from morrow.core.arrays import Ints
from morrow.core.errors import InputError
from morrow.core.threads import thread_count, using_threads
from morrow.io import Dataset
from morrow.io.blocks import Blocks, Errand
from morrow.io.frames import frame_of
from morrow.io.outline import Outline
from morrow.run.workers import Advance, Result, Work, Workers, batches, work_on

CONNECTING = 10  # seconds to wait for a scheduler
PATIENCE = 30  # seconds to wait for the first worker
PATIENCE_MID_RUN = 300  # for a worker to come back, once all have gone
QUEUED_PER_THREAD = 3


@contextmanager
def workers_for(cluster: Any, data: Any) -> Iterator[Workers]:
    """`cluster` is an address, "local", or Dask's client or cluster, which is left running."""
    if cluster is None and is_dask_frame(data) and "distributed" in sys.modules:
        cluster = _current_client()
    if cluster is None:
        yield Workers()
        return
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--cluster needs Dask. In morrow's folder: pip install '.[cluster]'"
        ) from None
    with ExitStack() as stack:
        if isinstance(cluster, str) and cluster == "local":
            cluster = stack.enter_context(_local_cluster())
        if not isinstance(cluster, distributed.Client):
            cluster = stack.enter_context(_connect(cluster))
        _await_a_worker(cluster, PATIENCE)
        try:
            yield Cluster(cluster)
        except distributed.KilledWorker:
            raise OSError("Workers keep dying on one chunk. Give them more memory.") from None
        except distributed.client.FutureCancelledError:
            raise OSError("The scheduler dropped the work. Check that it still runs.") from None


def _await_a_worker(client: Any, seconds: float) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        raise InputError("The cluster has no workers. Start some: dask worker ADDRESS") from None


def is_dask_frame(data: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(data, frames.DataFrame)


def _current_client() -> Any:
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


@contextmanager
def _local_cluster() -> Iterator[str]:
    """A scheduler in this process and a worker process for each job, all on loopback.

    Dask's own way of starting workers would run the user's script again in each of them.
    """
    from distributed import LocalCluster

    host, no_port = "127.0.0.1", "127.0.0.1:0"
    with ExitStack() as stack:
        scheduler = LocalCluster(
            n_workers=0,
            host=host,
            dashboard_address=no_port,  # Dask always serves a health check, here with no dashboard
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        address = stack.enter_context(scheduler).scheduler_address
        command = [sys.executable, "-P", "-m", "dask", "worker", address, "--nthreads", "1"]
        command += ["--host", host, "--no-dashboard", "--dashboard-address", no_port]
        command += ["--no-nanny", "--death-timeout", str(PATIENCE), "--local-directory"]
        command.append(stack.enter_context(tempfile.TemporaryDirectory(prefix="morrow-")))
        for _ in range(thread_count()):
            worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            stack.enter_context(worker)
            stack.callback(worker.kill)
        yield address


def _connect(address: Any) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Give an address like tcp://127.0.0.1:8786, or local."
        ) from None


class Cluster(Workers):
    def __init__(self, client: Any) -> None:
        self.client = client

    def run(self, errands: Iterable[Errand]) -> Iterator[Any]:
        """Dask runs an errand again if its worker dies. Only a few results wait at a time."""
        pending: deque[Any] = deque()
        try:
            for errand in errands:
                pending.append(self.client.submit(_alone, errand.work, errand.blocks, pure=False))
                if len(pending) > QUEUED_PER_THREAD * max(sum(self.client.nthreads().values()), 1):
                    yield self._result(pending[0])
                    pending.popleft()
            while pending:
                yield self._result(pending[0])
                pending.popleft()
        finally:
            for future in pending:
                future.release()

    def _result(self, future: Any) -> Any:
        while not future.done():
            with suppress(TimeoutError):
                return future.result(timeout=PATIENCE)
            if not future.done():
                _await_a_worker(self.client, PATIENCE_MID_RUN)
        return future.result()

    def blocks_of(self, data: Any) -> Blocks | None:
        if not is_dask_frame(data):
            return super().blocks_of(data)
        import dask

        frames = self.client.compute([dask.delayed(frame_of)(one) for one in data.to_delayed()])
        sizes = self.client.gather(self.client.map(len, frames))
        filled = np.flatnonzero(sizes)
        return Blocks([frames[at] for at in filled], [sizes[at] for at in filled], "the data")

    def _results(
        self, work: Work[Result], dataset: Dataset, chunks: Sequence[Ints], advance: Advance
    ) -> Iterator[Result]:
        groups = list(batches(dataset, chunks, 1))
        errands = (_errand(work, dataset, batch) for batch in groups)
        for batch, results in zip(groups, self.run(errands), strict=True):
            advance(sum(map(len, batch)))
            yield from results


def _errand(work: Work[Result], dataset: Dataset, batch: Sequence[Ints]) -> Errand:
    rows = np.concatenate(batch)
    if isinstance(dataset, Outline) and dataset.order:
        reading = dataset.order(rows)
    else:
        reading = Errand(partial(_as_sent, dataset.take(rows)), [])
    return Errand(partial(_read_and_work, reading.work, work, batch), reading.blocks)


def _as_sent(piece: Dataset, blocks: list[Any]) -> Dataset:
    return piece


def _read_and_work(
    read: Any, work: Work[Result], batch: Sequence[Ints], blocks: list[Any]
) -> list[Result]:
    return work_on(work, read(blocks), batch)


def _alone(work: Any, blocks: list[Any]) -> Any:
    with using_threads(1):  # the worker already runs an errand on each of its threads
        return work(blocks)
