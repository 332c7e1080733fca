"""Lamps and screens, which look different when switched on. Lengths are in metres."""

from numpy.random import Generator

from robomem_sim.home.catalog.palette import BLACK, BRASS, STEEL, WALNUT, glaze, pick
from robomem_sim.home.catalog.resting import resting
from robomem_sim.home.modelling import prints
from robomem_sim.home.modelling.meshes import Mesh, box, curve, cylinder, lathe, panel
from robomem_sim.home.modelling.model import Material, Model

_SHADES = ((0.74, 0.68, 0.56), (0.68, 0.68, 0.66), (0.72, 0.6, 0.5))
_SHINING = Material((0.85, 0.62, 0.36), glow=0.8)
_DARK_SCREEN = Material(texture=prints.dark_screen, gloss=0.3)
_DESKTOP = Material(texture=prints.desktop, glow=0.6)


def floor_lamp(rng: Generator) -> Model:
    h, r, shade = rng.uniform(1.4, 1.6), rng.uniform(0.18, 0.21), Material(pick(rng, _SHADES))
    stand = [cylinder(0.15, 0.035, top=0.13), cylinder(0.018, h - 0.1, sides=8)]
    hood = _shade(r, rng.uniform(0.6, 0.85) * r, 0.3).at(z=h - 0.3)
    parts = {pick(rng, [BLACK, BRASS, WALNUT]): stand, shade: [hood]}
    return Model(parts, lit={shade: _SHINING}, mass=4)


def table_lamp(rng: Generator) -> Model:
    foot = lathe(curve([(0.045, 0.012), (0.066, 0.07), (0.045, 0.14), (0.016, 0.19)], 7), 14)
    base, stem = cylinder(0.056, 0.013, sides=14), cylinder(0.011, 0.12, sides=6).at(z=0.18)
    hood, shade = (
        _shade(0.12, rng.uniform(0.07, 0.09), 0.16).at(z=0.22),
        Material(pick(rng, _SHADES)),
    )
    return resting(
        {glaze(rng): [foot], BRASS: [base, stem], shade: [hood]},
        mass=1.2,
        pieces=[[base, foot], [stem, hood]],
        lit={shade: _SHINING},
        scale=rng.uniform(0.9, 1.1),
    )


def television(rng: Generator) -> Model:
    w = rng.uniform(0.85, 1.05)
    h = w * 9 / 16
    stand = [box(0.42, 0.2, 0.015), box(0.1, 0.03, 0.2).at(y=0.025)]
    body = box(w, 0.04, h).at(z=0.07)
    glass = panel(w - 0.03, h - 0.04).at(0, -0.021, 0.095)
    badge = panel(0.05, 0.008).at(0, -0.021, 0.078)
    lit = {_DARK_SCREEN: Material(texture=prints.broadcast, glow=0.7)}
    return Model({BLACK: [body, *stand], STEEL: [badge], _DARK_SCREEN: [glass]}, lit=lit, mass=8)


def monitor(rng: Generator) -> Model:
    w = rng.uniform(0.5, 0.58)
    h = w * 0.6
    stand = [cylinder(0.1, 0.014).scaled(1.2, 0.85, 1), box(0.06, 0.025, 0.28).at(y=0.03)]
    glass = panel(w - 0.024, h - 0.036).at(0, -0.016, 0.154)
    shell = pick(rng, [BLACK, STEEL])
    parts = {shell: [box(w, 0.03, h).at(z=0.13), *stand], _DARK_SCREEN: [glass]}
    return Model(parts, lit={_DARK_SCREEN: _DESKTOP}, mass=4)


def laptop(rng: Generator) -> Model:
    color, lean = pick(rng, [(0.76, 0.77, 0.8), (0.48, 0.5, 0.54)]), rng.uniform(12, 20)

    def on_lid(mesh: Mesh) -> Mesh:
        return mesh.turned("x", -lean).at(0, 0.08, 0.014)

    base, lid = box(0.32, 0.22, 0.015, 0.004).at(y=-0.025), on_lid(box(0.32, 0.007, 0.215))
    keys = panel(0.3, 0.2).turned("x", -90).at(0, -0.125, 0.0155)
    bezel = on_lid(panel(0.314, 0.208).at(0, -0.004, 0.004))
    glass = on_lid(panel(0.296, 0.182).at(0, -0.0045, 0.02))
    return resting(
        {
            Material(color, gloss=0.3): [base, lid],
            Material(color, prints.keyboard): [keys],
            BLACK: [bezel],
            _DARK_SCREEN: [glass],
        },
        mass=1.4,
        pieces=[[base, keys], [lid, bezel, glass]],
        lit={_DARK_SCREEN: _DESKTOP},
        scale=rng.uniform(0.92, 1.08),
    )


def _shade(bottom: float, top: float, height: float) -> Mesh:
    return lathe([(bottom, 0), (top, height), (top - 0.003, height), (bottom - 0.003, 0)], 18)
