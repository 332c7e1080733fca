"""Tracks: one thing in one place, as its sightings add up."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.spatial import KDTree

from robomem.detection import Box
from robomem.geometry import Array, invert, transform
from robomem.memory import chains, shapes
from robomem.memory.blobs import decode_embedding, decode_points
from robomem.memory.keyframes import level_pose
from robomem.memory.stays import FOREVER
from robomem.memory.store import Store
from robomem.perception.gate import Departure
from robomem.perception.regions import extent
from robomem.perception.vocabulary import Role, Vocabulary
from robomem.settings import Settings

_SHAPING_SIGHTINGS = 40  # the best of a track's sightings give its shape
_VIEWS = 16  # and the best of those that were embedded give its name
_COLORED = 5  # and the very best its colour
_GOOD = 0.75  # of the best view's quality
_PIECE = 0.6  # of the whole's span, at most
_NAMELESS = 0.1, 0.22  # what a look is worth without a name; more if the thing stands on a top
_CACHED = 2000
_DEPARTURES = 64
_IN_BOX = """FROM track_places JOIN tracks USING (number)
    WHERE x1 >= ? AND y1 >= ? AND z1 >= ? AND x0 <= ? AND y0 <= ? AND z0 <= ?"""
_SIGHTINGS = """SELECT keyframe, box, detector_label, quality, color, contrast, stands,
    labels, points, pose, vector FROM sightings JOIN keyframes ON keyframes.id = keyframe
    LEFT JOIN embeddings ON sighting = sightings.id AND model = ? WHERE track = ?"""


class TrackConfig(Settings):
    min_evidence: float = Field(0.27, ge=0)
    """What makes a track an object: about one fair look with a sure name, or up to five without."""


@dataclass(frozen=True, eq=False)
class Track:
    """Geometry is in the level frame.

    Attributes:
        points: Cube centres over its surface, `spacing` apart; `weights`: how well each was seen.
        low, high: The corners of its bounds, stray points aside.
        colors: (N, 3) in 8-bit Lab, of its best views and then its latest; `accents` likewise.
        view_width: Its usual width in one view, which one view that took in more cannot swell.
        contrast: The gap between its colour and that of its surroundings.
        stands: Whether one of its best views showed it rise from a level top.
        opens, switches: Whether it is a container with a door or drawer; whether it lights up.
        votes: Each label's share of the belief.
        embeddings: (N, D), best view first, each with its quality and its camera's position.
        boxes: Its box in each keyframe, and what the detector called it there.
    """

    id: str
    points: Array
    weights: Array
    spacing: float
    low: Array
    high: Array
    colors: Array
    accents: Array
    view_width: float
    contrast: float
    stands: bool
    opens: bool
    switches: bool
    label: str
    role: Role
    confidence: float
    votes: dict[str, float]
    shown: bool
    embeddings: Array
    qualities: list[float]
    eyes: Array
    boxes: dict[str, tuple[Box, str | None]]

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)

    @property
    def middle(self) -> Array:
        return np.asarray((self.low + self.high) / 2)

    @property
    def span(self) -> float:
        return float(np.linalg.norm(self.high - self.low))


class Looks(NamedTuple):
    """The fields of a Track that are quick to read."""

    embeddings: Array
    colors: Array
    accents: Array


class Tracks:
    """Derives tracks from the file, and keeps the conclusions in it up to date."""

    def __init__(
        self, store: Store, level_from_world: Array, vocabulary: Vocabulary, config: TrackConfig
    ) -> None:
        self._store, self._level_from_world = store, level_from_world
        self.vocabulary, self._config = vocabulary, config
        self._cache: dict[str, Track] = {}  # the most recently used is last

    def __getitem__(self, track: str) -> Track:
        self._cache[track] = self._cache.pop(track) if track in self._cache else self._derive(track)
        if len(self._cache) > _CACHED:
            del self._cache[next(iter(self._cache))]
        return self._cache[track]

    def looks(self, track: str) -> Looks | Track:
        return self._cache.get(track) or _looks(*self._sightings(track, _COLORED))

    def forget_cache(self) -> None:
        self._cache.clear()

    def within(self, low: Array, high: Array, time: float) -> list[Track]:
        """The tracks whose bounds meet a box, but for those already gone by `time`."""
        rows = self._store.rows(
            f"SELECT id {_IN_BOX} AND t1 >= ? AND (gone_at IS NULL OR gone_at > ?) ORDER BY number",
            *(*low, *high, time, time),
        )
        return [self[row["id"]] for row in rows]

    def departures(self, low: Array, high: Array, time: float) -> list[Departure]:
        """The last things to have gone from a box by a time."""
        rows = self._store.rows(
            f"SELECT gone_at, x0, y0, z0, x1, y1, z1 {_IN_BOX} AND t1 < ? AND gone_at <= ?"
            " AND (shown OR latent) ORDER BY gone_at DESC, number LIMIT ?",
            *(*low, *high, FOREVER / 2, time, _DEPARTURES),
        )
        return [Departure(row[0], np.array(row[1:4]), np.array(row[4:])) for row in rows]

    def current(self, track: str) -> str:
        """The track that this one has been merged into, or itself."""
        return self._store.value("SELECT merged_into FROM tracks WHERE id = ?", track) or track

    def revise(self, track_id: str) -> Track:
        """Draw a track's shape and name again, after its sightings or their poses have changed."""
        self._cache.pop(track_id, None)
        track = self[track_id]
        low, high = shapes.bounds(
            transform(invert(self._level_from_world), track.points), track.weights
        )
        conclusions = {
            "revised": self._store.setting("ingest"),
            "shown": track.shown,
            "label": track.label,
            "role": track.role,
            "confidence": track.confidence,
            "votes": json.dumps(track.votes),
            "position": json.dumps(((low + high) / 2).round(3).tolist()),
            "size": json.dumps((high - low).round(3).tolist()),
            "span": track.span,
        }
        self._store.update("tracks", track_id, conclusions)
        self._store.rows(
            "INSERT OR REPLACE INTO track_places"
            " SELECT number, ?, ?, ?, ?, ?, ?, 0, coalesce(gone_at, ?) FROM tracks WHERE id = ?",
            *(*np.column_stack([track.low, track.high]).ravel(), FOREVER, track_id),
        )
        return track

    def merge(self, a: str, b: str) -> Track:
        """Make two tracks one. The id that users are likelier to have met lives on."""
        store = self._store
        sql = "SELECT id, number FROM tracks WHERE id IN (?, ?) ORDER BY shown DESC, number"
        (kept, _), (lost, number) = store.rows(sql, a, b)
        # That a piece's place was empty says nothing of the whole.
        piece, whole = sorted((self[kept], self[lost]), key=lambda track: track.span)
        if not (piece.stands and whole.stands and piece.span > _PIECE * whole.span):
            store.rows("DELETE FROM looks WHERE track = ? AND NOT found", piece.id)
        for table in ("sightings", "looks", "readings"):
            store.rows(f"UPDATE {table} SET track = ? WHERE track = ?", kept, lost)
        for column in ("support", "container", "part_of", "merged_into"):
            store.rows(f"UPDATE tracks SET {column} = nullif(?, id) WHERE {column} = ?", kept, lost)
        store.rows("DELETE FROM stays WHERE track = ?", lost)
        store.rows("DELETE FROM track_places WHERE number = ?", number)
        chains.absorb(store, kept, lost)
        store.update(
            "tracks", lost, {"shown": False, "latent": False, "revised": store.setting("ingest")}
        )
        self._cache.pop(lost, None)
        return self.revise(kept)

    def _sightings(self, track: str, most: int) -> list[list[sqlite3.Row]]:
        """Its best, its best that were embedded, and its latest."""
        best_first, embedder = (
            "ORDER BY quality DESC, sightings.id LIMIT",
            self._store.setting("embedder"),
        )
        clauses = (
            f"{best_first} {most}",
            f"AND labels IS NOT NULL AND vector IS NOT NULL {best_first} {_VIEWS}",
            "ORDER BY sightings.time DESC LIMIT 2",
        )
        return [self._store.rows(f"{_SIGHTINGS} {clause}", embedder, track) for clause in clauses]

    def _derive(self, track: str) -> Track:
        rows, described, latest = self._sightings(track, _SHAPING_SIGHTINGS)
        clouds, looks = [self._cloud(row) for row in rows], _looks(rows, described, latest)
        points, weights, spacing = shapes.surface(clouds)
        votes, clarity = self._votes(described)
        low, high = shapes.bounds(points, weights)
        label, confidence = self._name(votes, float(max(high - low)))
        role, device = self.vocabulary[label].role, self.vocabulary[label].device
        evidence = clarity * sum(
            (_NAMELESS[row["stands"]] + confidence**2) * row["quality"] ** 0.5 for row in rows
        )
        return Track(
            id=track,
            points=points,
            weights=weights,
            spacing=spacing,
            low=low,
            high=high,
            colors=looks.colors,
            accents=looks.accents,
            view_width=float(np.median([extent(cloud.points * (1, 1, 0)) for cloud in clouds[:5]])),
            contrast=float(np.median([row["contrast"] for row in rows[:5]])),
            stands=any(
                row["stands"] for row in rows if row["quality"] > _GOOD * rows[0]["quality"]
            ),
            opens=role != "thing" and device == "container",
            switches=device in ("lamp", "screen"),
            label=label,
            role=role,
            confidence=confidence,
            votes=votes,
            shown=role in ("thing", "furniture", "fixture")
            and evidence >= self._config.min_evidence,
            embeddings=looks.embeddings,
            qualities=[row["quality"] for row in described],
            eyes=np.array([self._pose(row)[:3, 3] for row in described]),
            boxes={
                row["keyframe"]: (tuple(json.loads(row["box"])), row["detector_label"])
                for row in reversed(rows)
            },
        )

    def _cloud(self, row: sqlite3.Row) -> shapes.Cloud:
        points = decode_points(row["points"])
        return shapes.Cloud(transform(self._pose(row), points), row["quality"], row["stands"])

    def _pose(self, row: sqlite3.Row) -> Array:
        return level_pose(self._level_from_world, row["pose"])

    def _votes(self, described: Sequence[sqlite3.Row]) -> tuple[dict[str, float], float]:
        """Each label's share among the votes that name something, and those votes' share."""
        views = [json.loads(row["labels"]) for row in described]
        # A blank side of a thing could be anything; the view that is sure of a name has seen why.
        weights = np.square(
            [
                row["quality"] * max(view.values())
                for row, view in zip(described, views, strict=True)
            ]
        )
        votes: Counter[str] = Counter()
        for view, weight in zip(views, weights / weights.sum(), strict=True):
            votes.update({label: weight * p for label, p in view.items()})
        unclear = [label for label in votes if self.vocabulary[label].role == "unclear"]
        clarity = max(1 - sum(votes.pop(label) for label in unclear), 1e-3)
        return {label: round(p / clarity, 4) for label, p in votes.most_common(8)}, clarity

    def _name(self, votes: dict[str, float], size: float) -> tuple[str, float]:
        """Labels that are alike pool their votes, so "mug" and "cup" together beat "vase"."""
        pooled = {
            label: sum(
                share for other, share in votes.items() if self.vocabulary.alike(label, other)
            )
            for label in votes
        }
        # A vote for "clock" is half of one for "alarm clock", which says more.
        wider = {
            label: sum(p for other, p in votes.items() if self.vocabulary.is_wider(other, label))
            for label in votes
        }
        # Views of its parts cannot tell how large the whole is.
        fit = {label: 1 if size <= self.vocabulary[label].size[1] else 0.5 for label in votes}
        label = max(votes, key=lambda n: fit[n] * (votes[n] + 0.5 * (pooled[n] + wider[n])))
        return label, round(min(1.0, pooled[label]), 3)


def _looks(
    best: list[sqlite3.Row], described: list[sqlite3.Row], latest: list[sqlite3.Row]
) -> Looks:
    colors = [json.loads(row["color"]) for row in best[:_COLORED] + latest]
    return Looks(
        np.array([decode_embedding(row["vector"]) for row in described], "f4"),
        np.array([color[:3] for color in colors]),
        np.array([color[-3:] for color in colors]),
    )
