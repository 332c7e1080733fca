"""What a search reads of each shown track, held in arrays that follow the file."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice

import numpy as np

from robomem.geometry import Array
from robomem.memory.blobs import decode_embedding
from robomem.memory.store import Store
from robomem.memory.vectors import Sketch

_TRACKS = """SELECT number, label, confidence, votes FROM tracks WHERE revised > ? AND shown
    ORDER BY +number"""
_REVISED = "SELECT number FROM tracks WHERE revised > ?"
_VIEWS = """SELECT number, quality, baseline, vector FROM tracks
    CROSS JOIN sightings ON track = tracks.id AND labels IS NOT NULL
    CROSS JOIN embeddings ON sighting = sightings.id AND model = ?
    WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number"""
STALE = 0  # the number of a track that has been read again since; SQLite counts from 1
_BLOCK = 4096  # the most tracks in a block, which bounds what one revision may have to copy


@dataclass(frozen=True, eq=False)
class Block:
    """Some tracks. Labels are places in `Index.labels`.

    Attributes:
        numbers, labels, confidences: One entry for each track.
        votes, views: How many entries each track has in the arrays of its votes and of its views.
        vote_labels, vote_shares: One entry for each vote, track after track.
        weights, baselines, vectors: One entry for each embedded view, track after track.
    """

    numbers: Array
    labels: Array
    confidences: Array
    votes: Array
    views: Array
    vote_labels: Array
    vote_shares: Array
    weights: Array
    baselines: Array
    vectors: Array

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def voters(self) -> Array:
        """For each vote, its track's place in the block."""
        return np.repeat(np.arange(len(self)), self.votes)

    @cached_property
    def owners(self) -> Array:
        """For each view, its track's place in the block."""
        return np.repeat(np.arange(len(self)), self.views)

    @cached_property
    def shares(self) -> Array:
        """For each view, its share of its track's weight."""
        totals = np.bincount(self.owners, self.weights, len(self))
        return np.asarray(self.weights / np.where(totals > 0, totals, 1)[self.owners])

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(self.vectors)

    def only(self, kept: Array) -> "Block":
        """The tracks of a mask."""
        tracks, votes, views = map(np.flatnonzero, (kept, kept[self.voters], kept[self.owners]))
        rows = zip(self._arrays, [tracks] * 5 + [votes] * 2 + [views] * 3, strict=True)
        return Block(*(array.take(some, axis=0) for array, some in rows))

    @staticmethod
    def joined(blocks: Sequence["Block"]) -> "Block":
        # With no views, a block cannot know how long a vector is.
        columns = zip(*(block._arrays for block in blocks), strict=True)
        return Block(*(np.concatenate([*filter(len, column)] or column[:1]) for column in columns))

    @property
    def _arrays(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)]


class Index:
    """Loaded when first used. After that, only the tracks revised since are read again.

    A track that has been deleted stays in it, so the file has the last word on every match.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ingest, self._model = -1, None
        self.blocks: list[Block] = []
        self.labels: dict[str, int] = {}

    def catch_up(self) -> None:
        """Call inside a transaction, so that all is read from one state of the file."""
        ingest, model = self._store.setting("ingest") or 0, self._store.setting("embedder")
        if ingest < self._ingest or model != self._model:
            self._ingest, self._model, self.blocks = -1, model, []
        if ingest == self._ingest:
            return
        shown = iter(self._store.rows(_TRACKS, self._ingest))
        revised = [n for (n,) in self._store.rows(_REVISED, self._ingest)] if self.blocks else []
        for i, block in enumerate(self.blocks):
            block.numbers[np.isin(block.numbers, revised)] = STALE
            if (current := block.numbers != STALE).mean() < 0.75:
                self.blocks[i] = block.only(current)
        while some := list(islice(shown, _BLOCK)):
            self.blocks.append(self._read(some))
        self._pack()
        self._ingest = ingest

    def _pack(self) -> None:
        """Each block costs a search some time. Joining only those of a size keeps copying cheap."""
        blocks = self.blocks = sorted(filter(len, self.blocks), key=len)
        while len(blocks) > 1 and len(blocks[1]) <= min(2 * len(blocks[0]), _BLOCK // 2):
            blocks[:2] = [Block.joined(blocks[:2])]
            blocks.sort(key=len)

    def _read(self, tracks: Sequence[sqlite3.Row]) -> Block:
        """`tracks` are in the order of their numbers."""
        numbers = [track["number"] for track in tracks]
        views = self._store.rows(_VIEWS, self._model, json.dumps(numbers))
        owners = np.searchsorted(numbers, [view["number"] for view in views])
        votes = json.loads("[" + ",".join(track["votes"] for track in tracks) + "]")
        vectors = decode_embedding(b"".join(view["vector"] for view in views))
        return Block(
            np.array(numbers),
            self._places([track["label"] for track in tracks]),
            np.array([track["confidence"] for track in tracks], float),
            np.array([len(own) for own in votes]),
            np.bincount(owners, minlength=len(tracks)),
            self._places([label for own in votes for label in own]),
            np.array([share for own in votes for share in own.values()], float),
            np.square([view["quality"] for view in views]),
            np.array([view["baseline"] for view in views]),
            vectors.reshape(len(views), -1 if views else 0),
        )

    def _places(self, labels: Sequence[str]) -> Array:
        for label in dict.fromkeys(labels):
            self.labels.setdefault(label, len(self.labels))
        return np.fromiter(map(self.labels.__getitem__, labels), int, len(labels))
