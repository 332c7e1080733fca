"""The things that are present, as boxes and labels for RViz."""

import colorsys
import zlib
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

from robomem.geometry import Vector, vector
from robomem.memory.objects import Object
from robomem_ros.msg import Marker, MarkerArray

_THINNEST = 0.02  # metres; RViz warns of a side of 0
_TEXT = 0.08  # metres high
_GROUPS = "boxes", "labels"


class _Shape(NamedTuple):
    words: str
    position: Vector
    size: Vector


class Markers:
    """Each array holds every thing, since a late subscriber gets only the last."""

    def __init__(self, frame: str) -> None:
        self._frame, self._counter = frame, count(1)
        self._numbers: dict[str, int] = {}
        self._wanted: dict[str, _Shape] = {}
        self._shown: dict[str, _Shape] | None = None

    def show(self, things: Iterable[Object]) -> None:
        """It may be called from any thread."""
        self._wanted = {t.id: _shape(t) for t in things if t.status == "present"}

    def start_over(self) -> None:
        """The next array clears whatever was shown."""
        self._shown = None

    def news(self) -> Any | None:
        """A MarkerArray, or None if the last one still holds."""
        wanted, shown = self._wanted, self._shown
        if wanted == shown:
            return None
        markers = [self._marker("", 0, Marker.DELETEALL)] if shown is None else []
        for gone in sorted(self._numbers.keys() - wanted):
            number = self._numbers.pop(gone)
            markers += [self._marker(group, number, Marker.DELETE) for group in _GROUPS]
        for key, shape in wanted.items():
            self._numbers[key] = self._numbers.get(key) or next(self._counter)
            markers += self._drawn(self._numbers[key], shape)
        self._shown = wanted
        return MarkerArray(markers=markers)

    def _drawn(self, number: int, shape: _Shape) -> list[Any]:
        box, label = (self._marker(group, number, Marker.ADD) for group in _GROUPS)
        for place in (box.pose.position, label.pose.position):
            place.x, place.y, place.z = shape.position
        box.type, box.color.a = Marker.CUBE, 0.45
        box.scale.x, box.scale.y, box.scale.z = shape.size
        hue = zlib.crc32(shape.words.encode()) / 2**32
        box.color.r, box.color.g, box.color.b = colorsys.hsv_to_rgb(hue, 0.7, 1.0)
        label.type, label.text, label.scale.z = Marker.TEXT_VIEW_FACING, shape.words, _TEXT
        label.pose.position.z += shape.size[2] / 2 + _TEXT
        label.color.r = label.color.g = label.color.b = label.color.a = 1.0
        return [box, label]

    def _marker(self, group: str, number: int, action: int) -> Any:
        """Its stamp of 0 stands for the latest transform."""
        marker = Marker(ns=group, id=number, action=action)
        marker.header.frame_id, marker.pose.orientation.w = self._frame, 1.0
        return marker


def _shape(thing: Object) -> _Shape:
    position = vector([round(along, 2) for along in thing.position])
    size = vector([max(round(side, 2), _THINNEST) for side in thing.size])
    return _Shape(thing.name or thing.label, position, size)
