"""What a search reads of each shown track, held in arrays that follow the file."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice

import numpy as np

from robomem.geometry import Array
from robomem.memory.store import Store

_TRACKS = "SELECT number, shown, label, confidence, votes FROM tracks WHERE revised > ?"
_VIEWS = """SELECT number, quality, baseline, vector FROM tracks
    CROSS JOIN sightings ON track = tracks.id AND labels IS NOT NULL
    CROSS JOIN embeddings ON sighting = sightings.id AND model = ?
    WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number"""
STALE = 0  # the number of a track that has been read again since; SQLite counts from 1
_BLOCK = 1024  # the most tracks in a block, which bounds what one revision may have to copy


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

    def only(self, kept: Array) -> "Block":
        """The tracks of a mask."""
        masks = [kept] * 5 + [kept[self.voters]] * 2 + [kept[self.owners]] * 3
        return Block(*(array[mask] for array, mask in zip(self._arrays, masks, strict=True)))

    def joined(self, other: "Block") -> "Block":
        # With no views, a block cannot know how long a vector is.
        pairs = zip(self._arrays, other._arrays, strict=True)
        return Block(
            *(np.concatenate([a, b]) if len(a) and len(b) else max(a, b, key=len) for a, b in pairs)
        )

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
        tracks = self._store.rows(_TRACKS, self._ingest)
        revised = [track["number"] for track in tracks]
        shown = iter(sorted((t for t in tracks if t["shown"]), key=lambda t: t["number"]))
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
            blocks[:2] = [blocks[0].joined(blocks[1])]
            blocks.sort(key=len)

    def _read(self, tracks: Sequence[sqlite3.Row]) -> Block:
        """`tracks` are in the order of their numbers."""
        numbers = [track["number"] for track in tracks]
        views = self._store.rows(_VIEWS, self._model, json.dumps(numbers))
        owners = np.searchsorted(numbers, [view["number"] for view in views])
        votes = [json.loads(track["votes"]) for track in tracks]
        vectors = np.frombuffer(b"".join(view["vector"] for view in views), "<f2")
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
            vectors.astype("f4").reshape(len(views), -1 if views else 0),
        )

    def _places(self, labels: Sequence[str]) -> Array:
        return np.array([self.labels.setdefault(label, len(self.labels)) for label in labels], int)
