"""Before a log is replayed: are its poses in the memory's world frame?"""

from itertools import islice

import numpy as np

from robomem.errors import InputError
from robomem.frame import Frame
from robomem.geometry import Array, Vector, invert, level_from_world
from robomem.logs import Log
from robomem.logs.prefetch import prefetched
from robomem.memory.fit import Scan
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory
from robomem.memory.origins import Origins
from robomem.memory.poses import SAME_UP
from robomem.memory.survey import Survey
from robomem.memory.visits import Visit
from robomem.perception.view import View

_SAMPLE = 24  # frames
_FIX = "Replay it with --align to register it to the map, or give --memory a new file."


def place(log: Log, visit: Visit, memory: Memory, align: bool) -> Array | None:
    """`world_from_log`, or None if the log's poses stand as they are. Nothing is written."""
    config, store, up = memory.config, memory.store, memory.up
    if up is None or not store.value("SELECT 1 FROM keyframes LIMIT 1"):
        return None
    same_up = np.dot(up, log.up) >= SAME_UP
    if not (same_up or align):
        raise InputError(
            f"Up is {np.round(log.up, 2)} in {log.name}, but {np.round(up, 2)} in "
            f"{memory.path}, so the two are not in one world frame.",
            f"{_FIX} Give --up if the log's direction is wrong.",
        )
    log_up = up if same_up else log.up
    if not (align or config.poses.check_visits) or not (scans := _sample(log, log_up, memory)):
        return None
    level = level_from_world(up)
    survey = Survey(store, Keyframes(store, level), config.view.max_range, config.poses)
    origins = Origins(store, survey, visit.id, scans)
    if same_up and origins.is_in_place():
        return None
    if align:
        world_from_log: Array = (
            invert(level) @ origins.register(log.name) @ level_from_world(log_up)
        )
        return world_from_log
    if origins.has_moved():
        raise InputError(
            f"{log.name} does not fit the map in {memory.path}: {origins.fit.misfit:.0%} of its "
            "depth contradicts it, so the origin of its poses has probably moved. "
            "Nothing was stored.",
            f"{_FIX} If the place itself has changed that much, --set poses.check_visits=false.",
        )
    if not origins.overlaps() and origins.elsewhere() is not None:
        raise InputError(
            f"{log.name} lies outside the map in {memory.path}, but has the shape of a part of it, "
            "so the origin of its poses has probably moved. Nothing was stored.",
            f"{_FIX} If it is another place that is built alike, --set poses.check_visits=false.",
        )
    return None


def _sample(log: Log, up: Vector, memory: Memory) -> list[Scan]:
    entries = np.unique(np.linspace(0, len(log) - 1, _SAMPLE).astype(int)).tolist()
    items = (item for entry in entries for item in islice(log.frames(skip=entry), 1))
    with prefetched(items) as coming:
        return [Scan.of(View(f, up, memory.config.view)) for f in coming if isinstance(f, Frame)]
