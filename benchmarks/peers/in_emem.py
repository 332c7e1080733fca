"""eMEM's own MemoryStore, with the given embeddings."""

from typing import Any

import numpy as np
from emem import MemoryStore, ObservationNode, SpatioTemporalMemoryConfig

from peers.stopwatch import Stopwatch


class Adapter:
    """Its files are in the working folder. A query gives its CPU seconds and its results' texts."""

    def __init__(self, texts: dict[str, Any]) -> None:
        """`texts` holds the vector of every query."""
        self._texts, self.dim = texts, len(next(iter(texts.values())))
        self._watch = Stopwatch()
        self._store: Any = None

    def open(self) -> float:
        with self._watch.running():
            self._store = MemoryStore(SpatioTemporalMemoryConfig(), self)
        return self._watch.seconds

    def close(self) -> None:
        self._store.close()

    def add(self, rows: list[Any], vectors: Any) -> None:
        self._store.add_observations_batch(
            [
                ObservationNode(label, np.array(position), time, embedding=vector)
                for (label, position, time), vector in zip(rows, vectors, strict=True)
            ]
        )

    def search(self, text: str, limit: int, at: float | None) -> tuple[float, list[str]]:
        with self._watch.running():
            found = self._store.semantic_search(text, limit, time_range=at and (0, at))
        return self._watch.seconds, [observation.text for observation in found]

    def between(self, since: float, until: float) -> tuple[float, list[str]]:
        with self._watch.running():
            found = self._store.temporal_query(time_range=(since, until), n_results=-1)
        return self._watch.seconds, [observation.text for observation in found]

    def embed(self, texts: list[str]) -> Any:
        return np.array([self._texts[text] for text in texts])
