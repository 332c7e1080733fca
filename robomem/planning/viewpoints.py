"""Where to stand and where to look next: a greedy choice of the next best view."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from robomem.geometry import Array
from robomem.perception.gate import Attention
from robomem.perception.view import View
from robomem.planning.routes import Routes
from robomem.planning.sights import FLOOR, NEAREST, THING, WIDE, Patches, Sights

_PANS = np.radians(np.arange(-180, 180, 10))
_TILTS = np.radians([-12, -20, -28, -36, -45, -60])
_SECTORS = 18  # round a place, of which one look takes in three
_SPACING = 0.3  # metres between the places that are considered
_BATCH = 70  # places that are weighed against each other: about a room
_FAR = 4.0  # metres of driving that halve the worth of a wide look
_STOP = 1.0  # metres of driving that making a stop is worth


@dataclass(frozen=True, eq=False)
class Aim:
    """A point to look at, what that should show, and the attention that it needs."""

    point: Array
    patches: Patches
    attention: Attention


class Viewpoints:
    def __init__(self, sights: Sights) -> None:
        self._sights = sights
        self._stands = np.zeros((0, 2))

    def next_aim(self, view: View) -> Aim | None:
        """The best look from where this view was taken; None if none is worth it."""
        patches = self._sights.left()
        patches = patches[self._sights.seen_from(view.eye[None], patches)[0]]
        possible = _TILTS if self._sights.tilt is None else [self._sights.tilt]
        pans, tilts = (angles.ravel() for angles in np.meshgrid(_PANS, possible))
        forward = np.column_stack([np.cos(pans), np.sin(pans), np.tan(tilts)])
        forward /= np.linalg.norm(forward, axis=1, keepdims=True)
        right = np.column_stack([np.sin(pans), -np.cos(pans), 0 * pans])
        axes = np.stack([right, np.cross(forward, right), forward], axis=-1)
        offsets = patches.off_centre(view, (patches.points - view.eye) @ axes)
        shown = offsets < 1
        # Of looks that show the same, prefer one that centres it, sees far and turns little.
        worth = (shown * (1 - 0.15 * offsets.clip(max=1) ** 2)) @ patches.worths * (1 + 0.2 * tilts)
        worth /= 3 + np.arccos((forward @ view.level_from_camera[:3, 2]).clip(-1, 1))
        worth *= shown @ patches.worths >= 1
        if not worth.any():
            return None
        best = int(worth.argmax())
        patches = patches[shown[best]]
        distances, attention = (
            np.linalg.norm(patches.points - view.eye, axis=1),
            self._need(patches),
        )
        reach = np.median(distances[patches.kinds == THING] if attention == "close" else distances)
        return Aim(view.eye + reach * forward[best], patches, attention)

    def next_stand(self, routes: Routes, eye_height: float) -> Array | None:
        """The place that shows most for the way there; None if nothing is left to see."""
        places = _spaced(routes, _SPACING)
        places = places[(cdist(routes.places[places], self._stands) > _SPACING / 2).all(axis=1)]
        patches = self._sights.left()
        # The nearest places first: finishing a room before the next saves most driving.
        for batch in np.split(places, range(_BATCH, len(places), _BATCH)):
            eyes = np.column_stack([routes.places[batch], np.full(len(batch), eye_height)])
            lengths = routes.lengths[batch]
            worth = np.sqrt(self._best_look(eyes, lengths, patches)) / (lengths + _STOP)
            if worth.any():
                stand: Array = routes.places[batch[worth.argmax()]]
                self._stands = np.vstack([self._stands, stand])
                return stand
        return None

    def stand_for(self, point: Array, routes: Routes, eye_height: float) -> Array | None:
        """A near place from which a point is in plain sight."""
        places, near = _spaced(routes, _SPACING / 2), 0.7 * self._sights.config.close_range
        eyes = np.column_stack([routes.places[places], np.full(len(places), eye_height)])
        off = np.abs(np.linalg.norm(eyes - point, axis=1) - near)
        fit = (off < near) & (cdist(eyes[:, :2], [point[:2]])[:, 0] > NEAREST)
        wide = Patches(point[None], np.array([WIDE]), np.ones(1), np.zeros((1, 2)))
        fit &= self._sights.framed(eyes, wide)[:, 0]
        fit[fit] = self._sights.occupancy.in_sight(eyes[fit], np.tile(point, (fit.sum(), 1)))
        cost = np.where(fit, routes.lengths[places] + 10 * off, np.inf)
        return eyes[cost.argmin(), :2] if fit.any() else None

    def _best_look(self, eyes: Array, lengths: Array, patches: Patches) -> Array:
        """What one look from each eye could show; 0 if that is not worth going for."""
        i, j = np.nonzero(self._sights.seen_from(eyes, patches))
        dx, dy = (patches.points[j] - eyes[i])[:, :2].T
        sectors = np.floor(np.arctan2(dy, dx) / (2 * np.pi) * _SECTORS).astype(int)
        worths = np.zeros((len(eyes), _SECTORS))
        # A last stretch of wall is not worth crossing the building for.
        discount = np.where(patches.kinds[j] == WIDE, 1 + lengths[i] / _FAR, 1)
        np.add.at(worths, (i, sectors), patches.worths[j] / discount)
        best = (worths + np.roll(worths, 1, axis=1) + np.roll(worths, -1, axis=1)).max(axis=1)
        return np.asarray(best * (best > 1.2))

    def _need(self, patches: Patches) -> Attention:
        if patches.worths @ (patches.kinds == THING) >= 0.5:
            return "close"
        return "normal" if patches.worths @ (patches.kinds != FLOOR) >= 0.5 else "glance"


def _spaced(routes: Routes, spacing: float) -> Array:
    """Indices of places about this far apart, nearest first."""
    _, spaced = np.unique(np.floor(routes.places / spacing), axis=0, return_index=True)
    return np.asarray(spaced[np.argsort(routes.lengths[spaced], kind="stable")])
