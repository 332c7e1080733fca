"""Whether a door or a drawer stands open, from depth alone."""

import numpy as np
from pydantic import Field

from robomem.geometry import Array
from robomem.perception.regions import grown, surface_labels
from robomem.perception.states.faces import Face, faces
from robomem.perception.states.sight import Sight, Verdict, likelihood, ramp
from robomem.perception.view import View
from robomem.settings import Settings

_SURE = 0.9  # the most that one view of a shape deserves
_LEAST_CELLS = 15  # of a surface; fewer are noise
_DOUBT = 0.4  # the sign that a panel gives alone: enough not to say shut, too little to say open
_TALLEST_DRAWER = 0.4  # metres
_SQUARE = 1.25  # a face that is narrower than another by less than this may well be the front
_NARROW = 1.7  # and one that is narrower by more than this is not


class LeafConfig(Settings):
    ajar: float = Field(0.14, gt=0)
    """Metres that a door or a drawer must stand out. Handles stand out by less."""
    reach: float = Field(0.85, gt=0)
    """Metres that it stands out at most."""
    min_area: float = Field(0.015, gt=0)
    """Square metres of it that the camera must face."""
    hollow: tuple[float, float] = (0.08, 0.2)
    """The share of a front that, once solid and now seen into, means nothing; and means open."""


def container_is_open(view: View, points: Array, config: LeafConfig) -> Verdict | None:
    """Open: a leaf hangs before a face, or the camera sees in where the face used to be.

    A hollow that was always there is an open shelf. Shut takes a good look at the front.
    """
    sight = Sight(view, points)
    size = ramp(float(np.ptp(points, axis=0).max()) * view.focal / sight.distance, 12, 36)
    # A leaf that was open once, and has been shut, is still among the points.
    behind = view.points[sight.rows, sight.columns]
    beyond = np.maximum(points.min(axis=0) - behind, behind - points.max(axis=0)).max(axis=1)
    standing = points[~(sight.passed & (beyond > sight.slack))]
    if not size or np.mean(sight.inside & ~sight.hidden) < 0.1 or len(standing) < 30:
        return None
    sides = faces(standing)
    shut = sign = 0.0
    widest = max((face.width for face in sides), default=0.0)
    for face in (face for face in sides if face.width * _NARROW > widest):
        front = _Front(view, face, config)
        sign = max(sign, front.leaf(), ramp(front.hollowed(points, sight), *config.hollow))
        if face.width * _SQUARE > widest:
            shut = max(shut, front.clearness())
    if sign > 0.5:
        return Verdict(likelihood(sign, 0, _SURE), size)
    return Verdict(likelihood(0, 1 - 2 * sign, _SURE), size * shut) if shut else None


class _Front:
    """A face that may be the front, and what a view shows at it, behind it and before it."""

    def __init__(self, view: View, face: Face, config: LeafConfig) -> None:
        self._view, self._face, self._config = view, face, config
        self._eye, self._local = face.local(view.eye), face.local(view.points)
        self._probe = probe = Sight(view, face.samples())
        self._out = out = self._local[..., 0]
        faced = self._eye[0] > 0.1
        self._reached = self._share(out < probe.slack) * faced
        self._within = (out < -1.5 * probe.slack) & (out > -config.reach) & faced
        self._within &= _over(face, self._local, 0.03)

    def clearness(self) -> float:
        """How well the face is seen, from 0 to 1."""
        middle = (0, *(self._face.low + self._face.high) / 2)
        facing = float(self._eye[0] / np.linalg.norm(self._eye - middle))
        return ramp(self._reached, 0.4, 0.9) * ramp(facing, 0.15, 0.5)

    def hollowed(self, points: Array, sight: Sight) -> float:
        """The share of the points once seen on the face, behind which the inside now shows."""
        local = self._face.local(points)
        on_face = (np.abs(local[:, 0]) < sight.slack) & _over(self._face, local, -0.03)
        # The edge of an open shelf is on the face too, and a pose error slips past it.
        deep = grown(self._within | ~self._view.valid, -2) & self._within
        opened = on_face & sight.measured & deep[sight.rows, sight.columns]
        return np.count_nonzero(opened) / max(int(on_face.sum()), 30)

    def leaf(self) -> float:
        """How surely, from 0 to 1, a door or a drawer of its own hangs before the face."""
        if self._eye[0] < -self._face.depth or self._roofed():
            return 0.0
        tight, loose = self._hanging(swing=0.0), self._hanging(swing=0.6)
        return max([0.0, *map(self._drawer, tight), *map(self._door, tight + loose)])

    def _roofed(self) -> bool:
        """Whether the top goes on past the face, which then lies inside a thing seen in part."""
        face, slack = self._face, self._probe.slack
        out, along, z = np.moveaxis(self._local, -1, 0)
        roof = (out > slack) & (out < slack + 0.15) & (np.abs(z - face.high[1]) < 0.03)
        roof &= (along > face.low[0]) & (along < face.high[0]) & (self._view.normals[..., 2] > 0.8)
        strips = np.unique(((along[roof] - face.low[0]) / face.width * 8).astype(int))
        return len(strips) > 4

    def _door(self, cells: Array) -> float:
        """A tall, thin, upright panel that starts at the face, beside the opening that it left."""
        if not self._touches(cells):
            return 0.0
        face, points, slack = self._face, self._local[cells], self._probe.slack
        variances, axes = np.linalg.eigh(np.cov(points[:, :2].T))
        (thickness, length), (out, along) = np.sqrt(np.abs(variances) * (1, 12)), axes[:, 1]
        if abs(out) < 0.3:  # parallel to the face
            return 0.0
        hinge = points[:, 1].mean() - points[:, 0].mean() * along / out
        panel = (
            ramp(thickness, slack, slack / 2)
            * ramp(length, 0.1, 0.2)
            * ramp(max(face.low[0] - hinge, hinge - face.high[0]), slack, slack / 2)
            * ramp(_spread(points[:, 2]) / face.height, 0.15, 0.35)
            * self._large(cells & (self._out > self._config.ajar))
        )
        hollow = self._share(self._within)
        doubt = _DOUBT * ramp(self._reached, 0.9, 0.6)  # the opening may be in what is not seen
        if cells[:2].any():  # with its top out of the picture, it may be a wall
            return panel * max(ramp(hollow, 0.1, 0.25), doubt)
        # It may hide its own opening. So does more of the same thing, but that hides all the face.
        screen = ramp(self._share(cells), 0.02, 0.08) * ramp(self._reached, 0.05, 0.25)
        return panel * max(ramp(hollow, 0.02, 0.08), screen, doubt)

    def _drawer(self, cells: Array) -> float:
        """A low panel in line with a side of the face and parallel to it, or a tray at the face."""
        face, normals, z = self._face, self._view.normals, self._local[..., 2]
        if self._eye[0] < -0.3 or _spread(z[cells]) > min(_TALLEST_DRAWER, 0.6 * face.height + 0.1):
            return 0.0
        sunk = cells & (normals[..., 2] > 0.8) & (z < np.percentile(z[cells], 95) - 0.04)
        tray = self._large(sunk & (self._out > self._config.ajar)) * self._touches(sunk)
        outermost = np.percentile(self._out[cells], 90)
        panel = cells & (self._out > max(outermost - self._probe.slack, self._config.ajar))
        if np.count_nonzero(panel) < 12 or self._eye[0] < outermost:
            return tray
        ends = np.percentile(self._local[panel, 1], (1, 99))
        in_line = np.abs(ends - (face.low[0], face.high[0])).min() < self._probe.slack
        wide = ends[1] - ends[0] > max(0.25, 0.3 * face.width)
        return max(tray, self._large(panel) * float(in_line and wide))

    def _touches(self, cells: Array) -> bool:
        return int(np.count_nonzero(cells & (self._out < self._probe.slack + 0.12))) >= 4

    def _large(self, cells: Array) -> float:
        area = float(np.square(self._view.depth[cells] / self._view.focal).sum())
        return ramp(area, 0, 2 * self._config.min_area)

    def _hanging(self, swing: float) -> list[Array]:
        """The surfaces that stay before the face, as masks.

        A wall, a neighbour or a chair runs on beyond the face's outline or stands on the floor.
        With no `swing`, whatever is beside the face is cut away, since a leaf may touch it. Else a
        door may stray sideways by so many metres for each metre out, and nothing may touch it.
        """
        view, face, reach = self._view, self._face, self._config.reach
        out, along, z = np.moveaxis(self._local, -1, 0)
        ground = face.low[1] - 0.04
        if view.floor is not None and face.low[1] - view.floor < 0.35:
            ground = view.floor + 0.03
        aside = np.maximum(face.low[0] - along, along - face.high[0])
        before = view.valid & (out > self._probe.slack + 0.02) & (z > ground)
        if not swing:
            before &= aside < 0.025
        allowed = (out < reach) & (aside < 0.08 + swing * out)
        allowed &= (z > ground + 0.02) & (z < face.high[1] + 0.08)
        if np.count_nonzero(before & allowed) < _LEAST_CELLS:
            return []
        labels = surface_labels(view.depth, before)
        cells = np.bincount(labels.ravel())
        strays = np.bincount(labels[~allowed], minlength=len(cells))
        hanging = np.flatnonzero((cells >= _LEAST_CELLS) & (strays <= 0.02 * cells))
        return [labels == label for label in hanging if label]

    def _share(self, cells: Array) -> float:
        """How much of the face lies on the lines of sight of these cells."""
        probe = self._probe
        return float(np.mean(probe.measured & cells[probe.rows, probe.columns]))


def _spread(values: Array) -> float:
    return float(np.ptp(np.percentile(values, (2, 98))))


def _over(face: Face, local: Array, margin: float) -> Array:
    y, z = local[..., 1], local[..., 2]
    (left, bottom), (right, top) = face.low - margin, face.high + margin
    return np.asarray((y > left) & (y < right) & (z > bottom) & (z < top))


def door_is_open(view: View, points: Array) -> Verdict | None:
    """A shut door has its wall on both sides. Beside an open one, the camera sees past."""
    sides = [face for face in faces(points) if face.local(view.eye)[0] > 0.3 and face.width > 0.5]
    if not sides:
        return None
    face = max(sides, key=lambda face: face.width)
    walled, clear = [], []
    for start in (face.low[0] - 0.3, face.high[0] + 0.1):
        ends = np.array([start, face.low[1]]), np.array([start + 0.2, face.high[1]])
        strip = Sight(view, Face(face.face_from_level, *ends, 0).samples())
        out = face.local(view.points[strip.rows, strip.columns])[:, 0]
        walled.append(float(np.mean(strip.measured & (np.abs(out) < 0.2))))
        clear.append(float(np.mean(strip.measured & (out < -0.3))))
    if max(clear) > 0.5:
        return Verdict(_SURE, max(clear))
    return Verdict(1 - _SURE, min(walled)) if min(walled) > 0.5 else None
