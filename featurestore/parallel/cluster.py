"""A Dask cluster as an executor, so that work is spread over it as it is over local cores."""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from featurestore.errors import FeatureStoreError, excerpt, import_extra, notices
from featurestore.installation import definitions_checksum, package_version
from featurestore.parallel.workers import processes

if TYPE_CHECKING:
    from distributed import Client

type Scheduler = str | Client | Executor | None

_CONNECT_SECONDS = 10
# Time for a cluster to start workers, or to replace the ones that it lost.
_SECONDS_WITHOUT_WORKERS = 120
_KILLED = (
    "Several workers died on the same task, most often for want of memory. See their logs, raise "
    "their --memory-limit, and try again."
)


@contextmanager
def executor_for(scheduler: Scheduler) -> Iterator[Executor | None]:
    """The executor for a Dask scheduler's address, a Dask client, or the word `processes`."""
    if scheduler is None or isinstance(scheduler, Executor):
        yield scheduler
    elif scheduler == "processes":
        with processes() as executor:
            yield executor
    elif isinstance(scheduler, import_extra("distributed", "dask").Client):
        yield DaskExecutor(scheduler)
    else:
        with _connect(scheduler) as client:
            yield DaskExecutor(client)


def _connect(address: object) -> Client:
    from distributed import Client

    advice = "Give the address that `dask scheduler` printed, such as tcp://10.0.0.5:8786."
    if not (isinstance(address, str) and ":" in address):
        raise FeatureStoreError(f"{excerpt(address)} is no scheduler's address. {advice}")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, name="featurestore")
    except (OSError, ValueError, TypeError) as error:
        raise FeatureStoreError(
            f"Cannot reach a Dask scheduler at {excerpt(address)}: {error}. {advice}"
        ) from None


class DaskExecutor(Executor):
    """Dask's executor, with clear errors. A task may run twice, if its worker dies."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._release = _release()
        self._threads, self._counted_at = 0, float("-inf")

    @property
    def width(self) -> int:
        """How many tasks can run at once. Workers may join and leave at any time."""
        if time.monotonic() - self._counted_at > 1:
            try:
                self._threads = sum(self._client.nthreads().values())
            except (OSError, RuntimeError, AttributeError) as error:
                raise _lost() from error
            self._counted_at = time.monotonic()
        return self._threads

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        task = _Task(partial(function, *args, **kwargs), self._release)
        if self._client.status != "running":
            raise _lost()
        return _TaskFuture(self, self._executor.submit(task))


class _TaskFuture(Future[Any]):
    """Dask's future would wait for ever on a cluster without workers. This one gives up."""

    def __init__(self, executor: DaskExecutor, future: Future[Any]) -> None:
        super().__init__()
        self._executor, self._future = executor, future

    def cancel(self) -> bool:
        return self._future.cancel()

    def result(self, timeout: float | None = None) -> Any:
        from distributed import KilledWorker

        try:
            seconds = 0
            while not wait([self._future], timeout=1).done:
                seconds = 0 if self._executor.width else seconds + 1
                _check_time_without_workers(seconds)
            succeeded, outcome = self._future.result()
        except CancelledError:
            raise _lost() from None
        except KilledWorker:
            raise FeatureStoreError(_KILLED) from None
        finally:
            self.cancel()
        if not succeeded:
            raise outcome
        return outcome


class _Task:
    """A pickled call. Dask logs a task's arguments, which may hold a database's password."""

    def __init__(self, call: Callable[[], Any], release: tuple[str, str]) -> None:
        import cloudpickle

        try:
            self._call, self._release = cloudpickle.dumps(call), release
        except (pickle.PicklingError, TypeError) as error:
            raise FeatureStoreError(
                f"The work cannot be sent to Dask's workers: {error}. A group's function must open "
                "files and connections itself, and not use ones from an enclosing scope."
            ) from error

    def __repr__(self) -> str:
        return "featurestore"

    def __call__(self) -> tuple[bool, Any]:
        try:
            return True, self._unpack()()
        except FeatureStoreError as error:
            # Raising it here would write its cause, the failed statement, to the worker's log.
            return False, error.with_traceback(None)

    def _unpack(self) -> Callable[[], Any]:
        if _release() != self._release:
            raise FeatureStoreError(
                "A worker has another release of featurestore than this machine. Install the same "
                "on all, and restart the workers."
            )
        try:
            call: Callable[[], Any] = pickle.loads(self._call)
        except ImportError as error:
            raise FeatureStoreError(
                f"A worker lacks what the work needs: {error}. Install it on every worker."
            ) from error
        return call


def _release() -> tuple[str, str]:
    return package_version(), definitions_checksum()


def _check_time_without_workers(seconds: int) -> None:
    if seconds == 3:
        notices.warning("Waiting for a worker to join the Dask scheduler.")
    if seconds >= _SECONDS_WITHOUT_WORKERS:
        raise FeatureStoreError(
            f"The Dask scheduler has had no worker for {seconds} seconds. Start some with "
            "`dask worker ADDRESS`, and try again."
        )


def _lost() -> FeatureStoreError:
    return FeatureStoreError(
        "The connection to the Dask scheduler was lost. Check that it is running, and try again."
    )
