"""Embedding a memory anew from its crops, with another model."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from robomem.errors import InputError
from robomem.geometry import Array, transform
from robomem.memory import pictures
from robomem.memory.blobs import decode_points, encode_embedding
from robomem.memory.conclusions import Conclusions
from robomem.memory.config import MemoryConfig
from robomem.memory.keyframes import level_pose
from robomem.memory.store import Store
from robomem.memory.visits import latest_time
from robomem.models import Models
from robomem.perception.captions import caption
from robomem.perception.describer import Describer
from robomem.perception.regions import extent
from robomem.perception.segments import sides_cut_off

_BATCH = 32  # crops that are decoded at a time
_CROP = """SELECT s.id, jpeg, box, detector_label, detector_score, labels, points,
    stands, pose, width, height
    FROM crops JOIN sightings AS s ON s.id = sighting JOIN keyframes AS k ON k.id = keyframe
    WHERE sighting > ? ORDER BY sighting LIMIT ?"""
# With max(), SQLite takes the other columns from the row that has it.
_WITHOUT_CROP = """SELECT s.id, t.object, shown, label, labels, max(quality)
    FROM tracks AS t JOIN sightings AS s ON track = t.id JOIN embeddings ON sighting = s.id
    WHERE NOT EXISTS (SELECT 1 FROM sightings JOIN crops ON sighting = id WHERE track = t.id)
    GROUP BY t.id"""


@dataclass(frozen=True)
class Embedded:
    """What embedding a memory anew has done.

    Attributes:
        crops: How many the new model has embedded.
        removed: How many vectors of the old model left the file.
        by_label: The ids of the objects that had no crop in one of their places.
        relabelled: The old and new label of each object that the new votes name otherwise, by its
            id. None means that it is not listed as an object.
    """

    model: str
    crops: int
    removed: int
    by_label: tuple[str, ...]
    relabelled: dict[str, tuple[str | None, str | None]]


@dataclass(frozen=True, eq=False)
class Views:
    """New rows for `embeddings`, each with its sighting's labels as JSON."""

    rows: list[tuple[int, float, bytes, str]]
    crops: int
    by_label: tuple[str, ...]


def embed(
    store: Store, conclusions: Conclusions, config: MemoryConfig, models: Models, by_label: bool
) -> Views:
    """Run the new model over the crops. This writes nothing."""
    bare = store.rows(_WITHOUT_CROP)
    objects = tuple(sorted({row["object"] for row in bare if row["shown"]}))
    if objects and not by_label:
        raise InputError(
            f"The privacy settings have left no crop to embed of {len(objects)} of the objects, "
            f"such as {objects[0]}. Nothing was changed.",
            "Add --by-label to keep those by their labels alone, or replay your logs into a new "
            f"memory with --set models.embedder={models.embedder_name}",
        )
    describer = Describer(models, conclusions.tracks.vocabulary, config.labels)

    def embedded(row: sqlite3.Row, vector: Array, labels: str) -> tuple[int, float, bytes, str]:
        return row["id"], describer.baseline(vector), encode_embedding(vector), labels

    rows = []
    for batch in _batches(store):
        vectors = models.embedder.embed_images([pictures.decode_picture(r["jpeg"]) for r in batch])
        for row, vector in zip(batch, vectors, strict=True):
            labels = _labels(describer, conclusions.keyframes.level_from_world, row, vector)
            rows.append(embedded(row, vector, labels))
    crops, names = len(rows), sorted({row["label"] for row in bare})
    if names:
        texts = dict(zip(names, models.embedder.embed_texts([*map(caption, names)]), strict=True))
        for row in bare:
            rows.append(embedded(row, texts[row["label"]], row["labels"]))
    return Views(rows, crops, objects)


def replace(store: Store, conclusions: Conclusions, model: str, views: Views) -> int:
    """Swap all vectors and vote again, in the caller's transaction. Gives how many were removed."""
    removed = len(store.rows("DELETE FROM embeddings RETURNING 1"))
    store.rows("UPDATE sightings SET labels = NULL WHERE labels IS NOT NULL")
    store.set("embedder", model)
    for sighting, baseline, vector, labels in views.rows:
        store.insert("embeddings", sighting=sighting, model=model, baseline=baseline, vector=vector)
        store.update("sightings", sighting, {"labels": labels})
    sql = "SELECT id FROM tracks JOIN track_places USING (number) ORDER BY number"
    tracks = [row[0] for row in store.rows(sql)]
    for track in tracks:
        conclusions.tracks.revise(track)
    conclusions.draw(latest_time(store) or 0, (), tracks)
    return removed


def _batches(store: Store) -> Iterator[list[sqlite3.Row]]:
    last = 0
    while batch := store.rows(_CROP, last, _BATCH):
        yield batch
        last = batch[-1]["id"]


def _labels(describer: Describer, level_from_world: Array, row: sqlite3.Row, vector: Array) -> str:
    if list(json.loads(row["labels"])) == [row["detector_label"]]:
        return str(row["labels"])  # it came with the user's own detection, and was never voted on
    points = decode_points(row["points"])
    size = extent(transform(level_pose(level_from_world, row["pose"]), points))
    cut_off = sides_cut_off(json.loads(row["box"]), row["width"], row["height"]) > 0
    detected = row["detector_label"], row["detector_score"]
    return json.dumps(describer.labels(vector, size, cut_off, bool(row["stands"]), *detected))
