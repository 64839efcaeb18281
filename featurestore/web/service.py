"""What the routes share: the store, and the threads that call it."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

import anyio
from starlette.exceptions import HTTPException

from featurestore.api import FeatureStore

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Lane:
    """Threads for one kind of request, with a queue that refuses those who would wait too long."""

    def __init__(self, threads: int, patience: float) -> None:
        self._turns = anyio.Semaphore(threads, fast_acquire=True)
        self._threads = anyio.CapacityLimiter(threads)
        self._patience = patience

    async def run(
        self,
        work: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        try:
            with anyio.fail_after(self._patience):
                await self._turns.acquire()
        except TimeoutError:
            busy = "The service is busy with other requests. Try again."
            raise HTTPException(429, busy, {"Retry-After": "1"}) from None
        try:
            call = partial(work, *arguments, **keywords)
            return await anyio.to_thread.run_sync(call, limiter=self._threads)
        finally:
            self._turns.release()


class Service:
    """Each kind of request has its own lane, so that heavy ones never hold up quick ones."""

    def __init__(self, store: FeatureStore, model: str, time_limit: float) -> None:
        self.store = store.with_time_limit(time_limit)
        self.model, self.time_limit = model, time_limit
        # A batch that is retried row by row takes twice the limit.
        patience = max(2 * time_limit, 10)
        self.lookups, self.predictions = Lane(24, patience), Lane(12, patience)
        self.batches, self.pages = Lane(4, patience), Lane(6, patience)
        self.health = Lane(1, patience)
