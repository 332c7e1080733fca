"""A loaded scene: its floor, and its objects and where they are put."""

import numpy as np
from numpy.random import Generator

from robomem.errors import InputError, SetupError
from robomem.geometry import Array
from robomem_sim.habitat import axes, floor, inventory, loading
from robomem_sim.habitat.inventory import Item
from robomem_sim.habitat.link import INSTALL, Link
from robomem_sim.habitat.settings import HabitatSettings
from robomem_sim.habitat.surfaces import Surfaces, on_top

_STOWED = np.array([0.0, 0.0, -100.0])  # far below any floor
_ASTRAY_M = 0.5  # from the start that is asked for to the navmesh
_TOP_POINTS = 6  # 0.1 m apart, on the smallest piece of furniture that things are set down on
_CANDIDATES = 150
_ELSEWHERE_M = 0.5
_MARGIN_M = 0.3  # of the reach, left for a robot that does not stand at the navmesh's very edge


class Scene:
    def __init__(self, link: Link, settings: HabitatSettings) -> None:
        self._link, self._settings = link, settings
        bullet = loading.start(link, settings)
        loading.open_scene(link, settings)
        semantics = link.call("semantics")
        own = inventory.own_items(link.call("own_objects"), semantics, settings)
        if not bullet and (settings.objects or any(item.portable for item in own)):
            cause = "This habitat-sim has no Bullet, which a scene with portable objects needs."
            raise SetupError(cause, INSTALL)
        furniture = [item.number for item in own if item.number is not None and not item.portable]
        self._islands = [
            floor.cells_of(mesh) for mesh in loading.islands(link, settings, furniture)
        ]
        self._added = {}
        for added in settings.objects:
            body = loading.add(link, added, settings.load_timeout)
            label = added.label or inventory.words(added.config.name.split(".")[0])
            self._added[inventory.item_of(body, label.lower(), True)] = added
        self.items = inventory.named([*own, *self._added])
        self.regions = inventory.regions_of(semantics)
        self.portable = [item for item in self.items.values() if item.portable]
        self.surfaces = Surfaces(link, bullet, self.portable)
        self._homes = {item: item.foot for item in own if item.portable}
        self._surveys: dict[bytes, Array] = {}

    def reset(self, rng: Generator) -> Array:
        """Put everything at its start. Gives the robot's, on the navmesh."""
        start, self.island = self._start(rng)
        self._floor = floor.storey(self.island, start[2])
        for item, foot in self._homes.items():
            self.move(item, foot)
        for item in self._added:
            self.stow(item)
        for item, added in sorted(self._added.items(), key=lambda pair: pair[1].at is None):
            spots = self._anywhere(item) if added.at is None else np.array([added.at])
            if not any(self.stand(item, spot) for spot in rng.permutation(spots)):
                where = f"at {added.at}" if added.at else "in this scene"
                raise InputError(
                    f"There is no room for {added.config.name} {where}.",
                    "Give 'at' a point on a clear, level surface: (-z, -x, y) of Habitat's frame.",
                )
        return start

    def tops(self) -> list[Item]:
        points, fixed = self._raised(), (item for item in self.items.values() if not item.portable)
        return [item for item in fixed if len(on_top(points, item)) >= _TOP_POINTS]

    def spots(self, item: Item, top: Item | None) -> Array:
        """With no top they are elsewhere, on anything of a handy height or else on the floor."""
        if top:
            return self._rests(item, on_top(self._raised(), top))
        if len(raised := self._rests(item, _away_from(item, self._raised()))):
            return raised
        cells = floor.thinned(_away_from(item, self._floor), _CANDIDATES)
        heights = [self.surfaces.floor_under(cell) for cell in cells]
        return self._rests(item, np.column_stack([cells[:, :2], heights]))

    def stand(self, item: Item, spot: Array) -> bool:
        for foot in self._rests(item, spot[None]):
            self.move(item, foot)
            return True
        return False

    def stow(self, item: Item) -> None:
        """Out of every picture."""
        self.move(item, _STOWED)

    def move(self, item: Item, foot: Array) -> None:
        by = foot - item.foot
        self._link.call("shift", number=item.number, by=axes.theirs(by))
        item.box = item.box + by

    def _rests(self, item: Item, spots: Array) -> Array:
        others = [other for other in self.portable if other is not item]
        return self.surfaces.rests(item, floor.thinned(spots, _CANDIDATES), others)

    def _anywhere(self, item: Item) -> Array:
        points = self._raised()
        on_tops = np.concatenate([points[:0], *(on_top(points, top) for top in self.tops())])
        return spots if len(spots := self._rests(item, on_tops)) else self.spots(item, None)

    def _raised(self) -> Array:
        if (key := self._floor.tobytes()) not in self._surveys:
            reach = max(self._settings.reach - _MARGIN_M, self._settings.reach / 2)
            self._surveys[key] = self.surfaces.raised(self._floor, reach)
        return self._surveys[key]

    def _start(self, rng: Generator) -> tuple[Array, Array]:
        """And the cells of its island."""
        wanted, islands = self._settings.position, [c for c in self._islands if len(c)]
        if not islands:
            raise InputError("The scene's navmesh is smaller than a cell.", "Lower 'radius'.")
        usual = floor.open_spot(floor.main_island(islands, self.surfaces.roofed), rng)
        point = usual if wanted is None else np.array(wanted)
        start = axes.ours(self._link.call("snap", point=axes.theirs(point)))
        if not np.linalg.norm(start - point) <= _ASTRAY_M:
            x, y, z = usual
            raise InputError(
                f"The robot cannot stand at {wanted}.",
                f"Give 'position' as (-z, -x, y) of Habitat's frame, such as [{x:.2f}, {y:.2f}, "
                f"{z:.2f}], or leave it out.",
            )
        return start, min(islands, key=lambda cells: np.linalg.norm(cells - start, axis=1).min())


def _away_from(item: Item, points: Array) -> Array:
    return np.asarray(points[np.linalg.norm(points - item.foot, axis=1) > _ELSEWHERE_M])
