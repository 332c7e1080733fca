"""Whether a lamp or a screen is on, from the light that it gives."""

import math

import numpy as np
from pydantic import Field

from robomem.geometry import Array
from robomem.perception.states.sight import Sight, Verdict, likelihood, ramp
from robomem.perception.view import View
from robomem.settings import Settings

_SURE = 0.98  # the most that one picture deserves
_SHADE = 0.25  # metres from a lamp's top that are its shade, at most
_NARROWEST_SHADE = 0.07  # metres; anything thinner is a pole
_GLASS = 0.025  # metres from its plane within which a point belongs to a screen
_SAMPLES = 20  # along each side of a screen


class LightConfig(Settings):
    """Levels are those of a pixel's brightest channel, from 0 to 255."""

    glare: tuple[float, float] = (232, 248)
    """The levels under which a lamp is surely off, and over which it outshines the exposure."""
    dark: tuple[float, float] = (70, 120)
    """The levels under which a screen is black glass, and over which it shows something."""
    pattern: tuple[float, float] = (15, 40)
    """The spread of levels under which a screen is plain, and over which it shows a picture."""
    max_slant_degrees: float = Field(72, gt=0, le=90)
    """Degrees from straight on beyond which a screen shows mostly reflections."""


def lamp_is_on(view: View, points: Array, config: LightConfig) -> Verdict | None:
    """A camera exposes for the lit room, so a source of light saturates it and a shade does not."""
    low, high = np.percentile(points[:, 2], (2, 98))
    shade = points[points[:, 2] > high - min(_SHADE, 0.4 * (high - low))]
    width = float(np.ptp(np.percentile(shade[:, :2], (10, 90), axis=0), axis=0).max())
    if width < _NARROWEST_SHADE or high - low < _NARROWEST_SHADE:
        return None
    sight = Sight(view, shade)
    # The shade's own near side covers its far side, and a glaring one often has no depth.
    depth = view.depth[sight.rows, sight.columns]
    met = view.points[sight.rows, sight.columns]
    aside = np.linalg.norm(met[:, :2] - np.median(shade[:, :2], axis=0), axis=1)
    on_it = (aside < 0.7 * width + sight.slack) & (met[:, 2] < high + sight.slack)
    shown = sight.inside & ((depth == 0) | on_it)
    quality = ramp(shown.mean(), 0.15, 0.7) * ramp(width * view.focal / sight.distance, 3, 12)
    if not quality:
        return None
    level = np.percentile(view.frame.color[sight.pixels(shown)].max(axis=1), 75)
    glare = ramp(level, *config.glare)
    # Before a window or in the sun everything saturates, lit or not.
    stands_out = 1 - ramp(np.median(sight.around(1.0).max(axis=2)), config.glare[1], 255)
    return Verdict(likelihood(glare * stands_out, 1 - glare, _SURE), quality)


def screen_is_on(view: View, points: Array, config: LightConfig) -> Verdict | None:
    """Off, a screen is dark and plain. On, it shows a picture. Bright and plain may be its back."""
    found = _panel(points, view.eye)
    if found is None:
        return None
    samples, normal, height = found
    sight, towards = Sight(view, samples), view.eye - samples.mean(axis=0)
    facing = float(normal @ towards / np.linalg.norm(towards))
    shown = sight.inside & ~sight.hidden & ~sight.passed
    quality = (
        ramp(shown.mean(), 0.3, 0.85)
        * ramp(facing, math.cos(math.radians(config.max_slant_degrees)), 0.6)
        * ramp(height * view.focal / sight.distance, 4, 14)
    )
    if not quality or normal[2] < -0.17:  # a lid leans back, so what faces down is its outside
        return None
    colors = view.frame.color[sight.pixels(shown)]
    bright = ramp(np.percentile(colors.max(axis=1), 65), *config.dark)
    spread = np.ptp(np.percentile(colors, (12, 88), axis=0), axis=0).max()
    vivid = ramp(np.median(np.ptp(colors, axis=1)), 60, 120)  # no housing is so colourful
    picture = max(ramp(spread, *config.pattern), vivid)
    probability = likelihood(bright * picture, (1 - bright) * (1 - 0.5 * picture), _SURE)
    return Verdict(probability, quality, math.atan2(normal[1], normal[0]))


def _panel(points: Array, eye: Array) -> tuple[Array, Array, float] | None:
    """Points inside the bezel of the largest upright plane, its normal towards the eye, its height.

    The plane is a consensus, because a track also holds a stand, a keyboard or a neighbour.
    """
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, 64))]
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    near = np.abs(points @ normals.T - np.sum(a * normals, axis=1)) < _GLASS
    near &= np.linalg.norm(normals[:, :2], axis=1) > 0.7
    glass = points[near[:, near.sum(axis=0).argmax()]]
    if len(glass) < max(12, len(points) / 4):
        return None
    centre = glass.mean(axis=0)
    normal = np.linalg.eigh(np.cov(glass.T))[1][:, 0]
    normal = normal * math.copysign(1, normal @ (eye - centre))
    if abs(normal[2]) > 0.8:
        return None
    across = np.cross((0, 0, 1), normal) / math.hypot(*normal[:2])
    axes = np.array([across, np.cross(normal, across)])
    along, up = axes @ (glass - centre).T
    sides = np.percentile(along, (12, 88)), np.percentile(up, (25, 88))  # clear of the stand too
    grid = np.meshgrid(*(np.linspace(low, high, _SAMPLES) for low, high in sides))
    return centre + np.stack(grid, axis=-1).reshape(-1, 2) @ axes, normal, float(np.ptp(up))
