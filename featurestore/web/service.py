"""What the routes share: the store, and the threads that call it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from starlette.exceptions import HTTPException

from featurestore.api import FeatureStore
from featurestore.errors import TimeLimitError
from featurestore.features.answers import NOT_REACHED, TOO_SLOW, Answer
from featurestore.web.indexing import Indexer

# A request with up to this many rows is expected to be as quick as this.
FEW_ROWS = 4
_QUICK_SECONDS = 0.5


class Lane:
    """Threads for one kind of request, with a queue that refuses those who would wait too long."""

    def __init__(self, threads: int, patience: float) -> None:
        self._turns = anyio.Semaphore(threads, fast_acquire=True)
        self._threads = anyio.CapacityLimiter(threads)
        self._patience = patience

    async def run[**Arguments, Result](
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
        self.hasty_store = store.with_time_limit(min(time_limit, _QUICK_SECONDS))
        self.model, self.time_limit = model, time_limit
        # A batch that is retried row by row takes twice the limit.
        patience = max(2 * time_limit, 10)
        self.features, self.predictions = Lane(16, patience), Lane(8, patience)
        self.relatives, self.pages = Lane(8, patience), Lane(6, patience)
        self.batches, self.slow = Lane(4, patience), Lane(4, patience)
        self.health = Lane(1, patience)
        self.indexer: Indexer | None = None

    def require_index(self) -> None:
        """It may wait, so call it in a lane."""
        if self.indexer:
            self.indexer.require(self.time_limit)

    def related(
        self, terms: Sequence[Any], relation: str | None, top: int, model: str | None
    ) -> Answer:
        self.require_index()
        return self.store.answer_related(terms, relation, top, model)

    async def answer(self, lane: Lane, size: int, ask: Callable[[FeatureStore], Answer]) -> Answer:
        """A small request has a short time in its lane. If it proves slow, it moves to another."""
        if size > FEW_ROWS:
            return await self.batches.run(ask, self.store)
        with suppress(TimeLimitError):
            answer = await lane.run(ask, self.hasty_store)
            if not any(row.get("error") in (TOO_SLOW, NOT_REACHED) for row in answer.rows):
                return answer
        return await self.slow.run(ask, self.store)
