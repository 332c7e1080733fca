"""Writing a made-up building as a memory in the real format, for benchmarks/scale.py.

In each room a patrol keeps 10 keyframes and 30 waypoints, and sights each object 5 times. A track
has 3 to 5 embeddings of the real size. Other blobs are small, so that writing is quick: 16 x 12
depth, 24 points a sighting where real ones have about 200, and no pictures or crops.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from scale_building import DAYS, PER_ROOM, Stay, centres, live, time_of
from scale_embedder import Embedder, stage

import robomem
from robomem.geometry import Array, invert, transform
from robomem.memory.pictures import encode_depth
from robomem.memory.stays import FOREVER
from robomem.memory.store import stable_id

MODEL = "scale_embedder:Embedder"
_SHOTS, _APART = 10, 6  # keyframes in a room, and the seconds between them
_SURFACE = np.array([p for p in np.ndindex(3, 3, 3) if p[:2] != (1, 1)]) / 2
_SCRATCH = """
CREATE TEMP TABLE shots (ingest INTEGER PRIMARY KEY, id, time, day, room, shot);
CREATE TEMP TABLE shapes (room, shot, track, shown, first, end, nth, quality, color, points,
    labels, baseline, vector, PRIMARY KEY (room, shot, track)) WITHOUT ROWID;
CREATE TEMP TABLE flips (track, day, open, PRIMARY KEY (track, day)) WITHOUT ROWID;"""
# The patrols, in order of time, so that a track's rows lie scattered through the file.
_PATROLS = f"""
INSERT INTO sightings (ingest, keyframe, time, track, box, detector_label, detector_score, quality,
    color, contrast, labels, points)
    SELECT ingest, id, time, track, '[96.0, 71.0, 142.0, 118.0]', NULL, 1,
    quality * iif(day = first, 1, 0.8), color, 40, iif(day = first, labels, NULL), points
    FROM shots CROSS JOIN shapes USING (room, shot) WHERE day >= first AND day < end;
INSERT INTO embeddings SELECT s.id, '{MODEL}', baseline, vector FROM sightings AS s
    CROSS JOIN shots USING (ingest) CROSS JOIN shapes USING (room, shot, track)
    WHERE s.labels NOT NULL;
INSERT INTO looks (ingest, keyframe, track, first, last, found, frames, hindsight)
    SELECT ingest, id, track, time + 1, time + 3, day >= first AND day < end,
    3, day < first FROM shots CROSS JOIN shapes USING (room, shot)
    WHERE nth = 0 AND day BETWEEN first - 1 AND end AND (shown OR day = 0);
INSERT INTO readings (ingest, keyframe, track, name, first, last, probability, quality)
    SELECT ingest, id, track, 'open', time, time + 3, 0.05 + 0.9 * open, 0.8
    FROM shots CROSS JOIN shapes USING (room, shot) CROSS JOIN flips USING (track, day)
    WHERE nth = 0;"""
_KEYFRAMES = """keyframes (ingest, id, visit, time, camera, map, pose, intrinsics, width, height,
    floor_below, depth)"""
_WAYPOINTS = "waypoints (ingest, keyframe, first, last, pose, lens, depth, calm)"
_STATEFUL = "cabinet", "wardrobe", "refrigerator", "nightstand", "door", "microwave", "oven"
_FLIPS = 0.1  # the chance that one of those is opened or closed in a night


def open_memory(path: Path) -> robomem.Memory:
    config = robomem.load_config(None, {"models.embedder": MODEL, "models.detector": None})
    return robomem.Memory(path, config, timezone="UTC")


def write(path: Path, objects: int, seed: int) -> None:
    with open_memory(path) as memory:
        for key, value in (("up", (0, 0, 1)), ("embedder", MODEL)):
            memory.store.set(key, value)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000;" + _SCRATCH)
        sql = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL"
        indexes = db.execute(sql).fetchall()
        db.executescript("".join(f"DROP INDEX {name};" for name, _ in indexes))
        writer = _Writer(db, objects, np.random.default_rng(seed))
        writer.patrols()
        writer.tracks()
        db.executescript(_PATROLS + "".join(f"{sql};" for _, sql in indexes))
        db.execute("PRAGMA journal_mode = WAL")


class _Writer:
    def __init__(self, db: sqlite3.Connection, objects: int, rng: np.random.Generator) -> None:
        self._db, self._objects, self._rng, self._embedder = db, objects, rng, Embedder()
        self._centres = centres(objects // PER_ROOM)
        self._frames = [stage.shoot((), 0, 360 * shot / _SHOTS) for shot in range(_SHOTS)]
        self._from_room = [invert(frame.world_from_camera) for frame in self._frames]

    def patrols(self) -> None:
        lens = json.dumps(astuple(stage.CAMERA))
        depths = [encode_depth(frame.depth[7::15, 7::15]) for frame in self._frames]
        samples = [(f.depth[10::20, 10::20] / 0.04).astype("u1").tobytes() for f in self._frames]
        small_lens = np.array(astuple(stage.CAMERA.scaled(0.05, 0.05)), "<f4").tobytes()
        steps = [np.array([0.15 * step, 0, 0, 0, 0, 0], "<f4").tobytes() for step in range(3)]
        poses = np.tile([f.world_from_camera for f in self._frames], (len(self._centres), 1, 1, 1))
        poses[..., :3, 3] += self._centres[:, None]
        ingest = 1
        for day in range(DAYS):
            visit, start = stable_id("visit", day), time_of(day)
            for room, shot in np.ndindex(poses.shape[:2]):
                key, pose = stable_id(visit, ingest), poses[room, shot]
                time = time_of(day, room, shot * _APART)
                self._add("shots", (ingest, key, time, day, room, shot))
                camera = "head", "main", pose.tobytes(), lens, *stage.SIZE[::-1], 1.3, depths[shot]
                self._add(_KEYFRAMES, (ingest, key, visit, time, *camera))
                self._add("keyframe_places", (ingest, *np.repeat(pose[:3, 3], 2)))
                for i, step in enumerate(steps):
                    times = time + 2 * i, time + 2 * i + 1
                    self._add(_WAYPOINTS, (ingest, key, *times, step, small_lens, samples[shot], 1))
                    ingest += 1
            row = {"id": visit, "robot": "patrol", "content": "", "start": start, "latest": time}
            self._insert("visits", row | {"frames": poses[..., 0, 0].size * len(steps)})
        self._add("settings", ("ingest", str(ingest)))

    def tracks(self) -> None:
        rng, embedder = self._rng, self._embedder
        stays = live(self._objects, embedder.vocabulary, rng)
        looks = embedder.things(np.array([stay.label for stay in stays]), rng)
        colors = rng.integers((40, 90, 90), (220, 170, 170), (len(stays), 3)).tolist()
        sizes = np.array([embedder.vocabulary.entries[s.label].size for s in stays]).clip(0.05, 1.2)
        sizes = rng.uniform(*sizes.T)[:, None] * rng.uniform(0.5, 1, (len(stays), 3))
        roles = [embedder.vocabulary.entries[stay.label].role for stay in stays]
        tops = {s.room: s.id for s, role in zip(stays, roles, strict=True) if role == "furniture"}
        for stay, role in zip(stays, roles, strict=True):
            size = sizes[stay.thing]
            base = self._centres[stay.room] + (*rng.uniform(-2.2, 2.2, 2), 0.7 * (role == "thing"))
            low, high = base - size * (0.5, 0.5, 0), base + size * (0.5, 0.5, 1)
            votes = self._sightings(stay, looks[stay.thing], colors[stay.thing], low, high)
            label, gone_at = max(votes, key=votes.__getitem__), self._stay(stay)
            self._add(
                "track_places", (stay.number, *np.ravel([low, high], "F"), 0, gone_at or FOREVER)
            )
            row = {
                "number": stay.number,
                "id": stay.id,
                "object": stay.object,
                "follows": stay.leader and stay.leader.id,
                "linked_at": stay.leader and time_of(stay.first, stay.room),
                "shown": stay.shown,
                "label": label,
                "role": role,
                "confidence": votes[label],
                "votes": json.dumps(votes),
                "name": f"Item {stay.thing}" if stay.shown and stay.thing % 100 == 0 else None,
                "position": json.dumps(((low + high) / 2).round(3).tolist()),
                "size": json.dumps(size.round(3).tolist()),
                "span": float(np.linalg.norm(size)),
                "support": tops.get(stay.room) if role == "thing" else None,
                "gone_at": gone_at,
            }
            self._insert("tracks", row)
            if any(embedder.vocabulary.covers(kind, label) for kind in _STATEFUL):
                for day, flips in enumerate(np.cumsum(rng.random(DAYS) < _FLIPS).tolist()):
                    if stay.first <= day < stay.end:
                        self._add("flips", (stay.id, day, flips % 2))

    def _sightings(
        self, stay: Stay, look: Array, color: list[int], low: Array, high: Array
    ) -> dict[str, float]:
        """Note how each of a day's keyframes shows a track, and give its label votes."""
        embedder, count = self._embedder, int(self._rng.integers(3, 6)) if stay.shown else 1
        vectors = embedder.views(np.tile(look, (count, 1)), self._rng)
        logits = embedder.sharpness * (vectors @ embedder.names.T).astype(float)
        baselines = np.logaddexp.reduce(logits, axis=1)
        chances = np.exp(logits - baselines[:, None])
        points = low + (high - low) * _SURFACE - self._centres[stay.room]
        votes: dict[str, float] = defaultdict(float)
        for nth, shot in enumerate(_shots(stay)):
            described: tuple[Any, ...] = None, None, None
            if nth < count:
                likeliest = np.argsort(-chances[nth])[:6].tolist()
                labels = {embedder.labels[i]: round(chances[nth].item(i), 4) for i in likeliest}
                for label, chance in labels.items():
                    votes[label] += chance / count
                vector = vectors[nth].astype("<f2").tobytes()
                described = json.dumps(labels), baselines[nth] / embedder.sharpness, vector
            local = transform(self._from_room[shot], points)
            shape = 0.7 - 0.1 * nth, json.dumps(color), (1000 * local).astype("<i2").tobytes()
            days = stay.shown, stay.first, stay.end if stay.shown else 1
            self._add("shapes", (stay.room, shot, stay.id, *days, nth, *shape, *described))
        return {label: round(share, 4) for label, share in Counter(votes).most_common(8)}

    def _stay(self, stay: Stay) -> float | None:
        """As the looks and sightings give it. Returns when it was found gone."""
        first, last = _APART * _shots(stay)[0], _APART * _shots(stay)[-1]
        seen = time_of(stay.end - 1 if stay.shown else 0, stay.room, max(last, first + 3))
        gone_at = time_of(stay.end, stay.room, first + 1) if stay.end < DAYS else None
        empty = time_of(stay.first - 1, stay.room, first + 3) if stay.first else None
        self._add("stays", (stay.id, time_of(stay.first, stay.room, first), seen, gone_at, empty))
        return gone_at

    def _add(self, table: str, row: Sequence[Any]) -> None:
        self._db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def _insert(self, table: str, row: dict[str, Any]) -> None:
        self._add(f"{table} ({', '.join(row)})", list(row.values()))


def _shots(stay: Stay) -> range:
    first = stay.number % (_SHOTS - 4)
    return range(first, first + (5 if stay.shown else 1))
