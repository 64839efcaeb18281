"""Keep the index of terms up to date beside the requests, which only read it."""

import threading
import time

from starlette.exceptions import HTTPException

from featurestore.api import FeatureStore
from featurestore.errors import FeatureStoreError, notices

_SECONDS_BEFORE_RETRY = 60


class Indexer:
    """Indexes in a thread whenever a request finds that the sources have changed.

    Meanwhile requests read the index that was last opened, or wait if that one is gone.
    """

    def __init__(self, store: FeatureStore, timed_store: FeatureStore) -> None:
        self._store, self._timed_store = store, timed_store
        self._lock = threading.Lock()
        self._ready = threading.Event()
        self._is_working = False
        self._sources: str | None = None
        self._opened_index: int | None = None

    def wait(self, seconds: float) -> bool:
        """Notice any change, and say whether relatives can be found within this time."""
        sources = self._timed_store.snapshot_in_force()
        with self._lock:
            if sources != self._sources and not self._is_working:
                if (index := self._index()) is None or index != self._opened_index:
                    self._ready.clear()
                self._sources, self._is_working = sources, True
                threading.Thread(target=self._work, daemon=True).start()
        return self._ready.wait(seconds)

    def require(self, seconds: float) -> None:
        """Relatives from a half-built index would lack those of the corpora."""
        if not self.wait(seconds):
            message = "The text's terms are being indexed, which can take minutes. Try again."
            raise HTTPException(503, message, {"Retry-After": "10"})

    def _index(self) -> int | None:
        return next((s.id for s in self._timed_store.sources() if s.kind == "terms"), None)

    def _work(self) -> None:
        try:
            self._store.related("dog")
            self._timed_store.answer_related(["dog"])
            self._opened_index = self._index()
        except FeatureStoreError as error:
            notices.warning("Relatives may be incomplete. %s", error)
            self._ready.set()
            time.sleep(_SECONDS_BEFORE_RETRY)
            self._sources = None
        finally:
            self._ready.set()
            self._is_working = False
