"""Forgetting a time range, and keeping it forgotten."""

import json
from collections import Counter

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.geometry import invert, rigid
from robomem.memory import chains, edits, erasing, veils
from robomem.memory.blobs import decode_pose
from robomem.memory.conclusions import Conclusions
from robomem.memory.store import Store
from robomem.memory.visits import latest_time

_IN_RANGE = "BETWEEN :since AND :until"
# The keyframe that takes over what was tied to a forgotten one: of its visit if possible, and near.
_HEIR = f"""SELECT id, visit, pose FROM keyframes WHERE time NOT {_IN_RANGE}
    ORDER BY visit != :visit, abs(time - :time), ingest LIMIT 1"""


def is_forgotten(store: Store, time: float) -> bool:
    return bool(store.value("SELECT 1 FROM forgotten_times WHERE ? BETWEEN since AND until", time))


def forget_between(
    store: Store, conclusions: Conclusions, since: float, until: float
) -> Counter[str]:
    """Runs inside the caller's transaction, and counts what it removed by table."""
    span = {"since": since, "until": until}
    store.insert("forgotten_times", **span)
    sighted = _tracks(store, f"sightings WHERE time {_IN_RANGE}", span)
    looked_for = _tracks(store, "looks WHERE last >= :since AND first <= :until", span)
    counts: Counter[str] = Counter()
    for table in _tables_of_runs(store):
        counts += _cut_runs(store, table, span)
    erasing.delete(store, "grips", f"taken {_IN_RANGE} OR released {_IN_RANGE}", **span)
    for table in ("doubts", "jumps", "watches", "experiences"):
        erasing.delete(store, table, f"time {_IN_RANGE}", **span)
    veils.untie(store, since, until)
    _retie_runs(store, span)
    ingests = f"SELECT ingest FROM keyframes WHERE time {_IN_RANGE}"
    store.rows(f"DELETE FROM keyframe_places WHERE ingest IN ({ingests})", **span)
    looked_for |= _tracks(
        store, f"looks JOIN keyframes AS k ON k.id = keyframe WHERE time {_IN_RANGE}", span
    )
    counts += erasing.delete(store, "keyframes", f"time {_IN_RANGE}", **span)

    # A track's name and appearance are those of its embedded views, so it goes with the last.
    described = "SELECT 1 FROM sightings JOIN embeddings ON sighting = id WHERE track = ?"
    lost = {track for track in sighted if not store.value(described, track)}
    merged = f"tracks WHERE merged_into {erasing.AMONG}"
    lost |= {row[0] for row in store.rows(f"SELECT id FROM {merged}", ids=json.dumps([*lost]))}
    counts += erasing.empty_tracks(store, lost)
    objects = f"SELECT object FROM tracks WHERE id {erasing.AMONG}"
    others = f"SELECT id FROM tracks WHERE shown AND object IN ({objects})"  # they shared its votes
    looked_for |= {row[0] for row in store.rows(others, ids=json.dumps([*lost]))}
    _conclude(store, conclusions, sorted(sighted - lost), sorted(looked_for - sighted - lost))
    edits.apply(store, lost)
    return counts


def _tracks(store: Store, source: str, span: dict[str, float]) -> set[str]:
    return {row[0] for row in store.rows(f"SELECT DISTINCT track FROM {source}", **span)}


def _tables_of_runs(store: Store) -> list[str]:
    """Waypoints, looks, readings: runs of frames that may reach far beyond their keyframe."""
    tables = {reference.table for reference in erasing.references(store, "keyframes")}
    return sorted(t for t in tables if {"keyframe", "first", "last"} <= erasing.columns(store, t))


def _cut_runs(store: Store, table: str, span: dict[str, float]) -> Counter[str]:
    """Only a run's two ends are stamps, so one that reaches into the range shrinks to the other."""
    counts = erasing.delete(store, table, f"first {_IN_RANGE} AND last {_IN_RANGE}", **span)
    if "frames" in erasing.columns(store, table):
        outside = "max(:since - first, last - :until) / (last - first)"
        store.rows(
            f"UPDATE {table} SET frames = max(1, CAST(frames * {outside} AS INTEGER))"
            f" WHERE first {_IN_RANGE} OR last {_IN_RANGE}",
            **span,
        )
    store.rows(f"UPDATE {table} SET first = last WHERE first {_IN_RANGE}", **span)
    # A run that spans the range says where the robot was in it, if it is a waypoint.
    reaching = "first < :since AND last >= :since" if table == "waypoints" else f"last {_IN_RANGE}"
    store.rows(f"UPDATE {table} SET last = first WHERE {reaching}", **span)
    return counts


def _retie_runs(store: Store, span: dict[str, float]) -> None:
    """Runs from outside the range outlive a keyframe within it."""
    lost = store.rows(f"SELECT id, visit, time, pose FROM keyframes WHERE time {_IN_RANGE}", **span)
    heirs = {}
    for keyframe, visit, time, pose in lost:
        for heir in store.rows(_HEIR, visit=visit, time=time, **span):
            heirs[keyframe] = heir["id"]
            if heir["visit"] == visit:  # a waypoint knows its visit only by its keyframe
                _retie_waypoints(store, keyframe, pose, heir["id"], heir["pose"])
    for table in set(_tables_of_runs(store)) - {"waypoints"}:
        store.rows(
            f"UPDATE {table} SET keyframe = heirs.value FROM json_each(?) AS heirs"
            " WHERE keyframe = heirs.key",
            json.dumps(heirs),
        )


def _retie_waypoints(store: Store, old: str, old_pose: bytes, new: str, new_pose: bytes) -> None:
    before, after = decode_pose(old_pose), decode_pose(new_pose)
    for ingest, stored in store.rows("SELECT ingest, pose FROM waypoints WHERE keyframe = ?", old):
        position, turn = np.frombuffer(stored, "<f4").astype(float).reshape(2, 3)
        pose = invert(after) @ before @ rigid(Rotation.from_rotvec(turn).as_matrix(), position)
        values = np.concatenate([pose[:3, 3], Rotation.from_matrix(pose[:3, :3]).as_rotvec()])
        store.rows(
            "UPDATE waypoints SET keyframe = ?, pose = ? WHERE ingest = ?",
            *(new, values.astype("<f4").tobytes(), ingest),
        )


def _conclude(
    store: Store, conclusions: Conclusions, reshaped: list[str], looked_for: list[str]
) -> None:
    conclusions.forget_cache()
    for track in reshaped:
        conclusions.tracks.revise(track)
    conclusions.draw(latest_time(store) or 0, reshaped, looked_for)
    # A move was concluded from an empty look. Without that, the second may be a twin.
    unfounded = store.rows(
        f"""SELECT id FROM tracks AS t WHERE follows {erasing.AMONG} AND linked_at IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM stays WHERE track = t.follows AND gone_at IS NOT NULL)""",
        ids=json.dumps(reshaped + looked_for),
    )
    followers = [row[0] for row in unfounded]
    chains.unlink(store, followers)
    edits.apply(store, followers + reshaped + looked_for)
