"""Habitat as an `Engine`."""

import math
from dataclasses import replace

import numpy as np

from robomem.geometry import Array
from robomem.robot import Outcome
from robomem.world import TrueObject, TrueRoom
from robomem_sim.engines.aiming import pixels_at, point_at
from robomem_sim.engines.engine import Engine, Refusal, Sight
from robomem_sim.habitat import axes, inventory
from robomem_sim.habitat.floor import STOREY_M, storey
from robomem_sim.habitat.inventory import Item
from robomem_sim.habitat.link import Link
from robomem_sim.habitat.scene import Scene
from robomem_sim.habitat.settings import HabitatSettings
from robomem_sim.strokes import Stance, wrap

_SHORT_M = 1e-3  # Habitat's positions are float32
_STRIDE_M = 0.25  # Habitat refuses the whole of a step whose end is nearer to another island
_TILT_RAD = math.radians(80)


class HabitatEngine(Engine):
    def __init__(self, settings: HabitatSettings) -> None:
        self.name, self.radius, self.verbs = (
            "habitat",
            settings.radius,
            frozenset(("pick", "place")),
        )
        self.tilts, self._settings = (-_TILT_RAD, _TILT_RAD), settings
        self.link = Link(settings)
        try:
            self._scene = Scene(self.link, settings)
        except BaseException:
            self.close()
            raise
        self._held: Item | None = None
        self._seen: tuple[Sight, Array] | None = None
        self._truth: list[TrueObject] | None = None

    def load(self, seed: int) -> None:
        rng, yaw = np.random.default_rng(seed), self._settings.yaw
        self._hold(None)
        self._stand_at(self._scene.reset(rng))
        self.aim(rng.uniform(-math.pi, math.pi) if yaw is None else math.radians(yaw), 0.0)

    def stance(self) -> Stance:
        return Stance(float(self._base[0]), float(self._base[1]), self._yaw, tilt=self._tilt)

    def floor_height(self) -> float:
        return float(self._base[2])

    def aim(self, yaw: float, tilt: float) -> None:
        self._yaw, self._tilt, self._seen = wrap(yaw), tilt, None

    def advance(self, metres: float) -> bool:
        strides = max(1, math.ceil(abs(metres) / _STRIDE_M - 1e-6))
        stride = metres / strides * np.array([math.cos(self._yaw), math.sin(self._yaw), 0])
        for _ in range(strides):
            goal = self._on_mesh + stride
            start, end = axes.theirs([self._on_mesh, goal])
            self._stand_at(axes.ours(self.link.call("step", start=start, end=end)))
            if math.dist(goal[:2], self._on_mesh[:2]) > _SHORT_M:
                return False
        return True

    def sense(self) -> Sight:
        """Drawn anew each time, so that a dead worker shows while the robot stands still."""
        settings = self._settings
        eye = self._base + np.array([0, 0, settings.camera_height])
        seen = self.link.call(
            "see",
            base=axes.theirs(self._base),
            heading=axes.quaternion(self._yaw),
            eye=axes.theirs(eye),
            gaze=axes.quaternion(self._yaw, self._tilt),
        )
        sight = Sight(
            seen["color"],
            seen["depth"],
            axes.intrinsics(settings.width, settings.height, settings.hfov),
            axes.world_from_camera(seen["eye"], seen["gaze"]),
            self._hand(),
            self._held is not None,
        )
        self._seen = sight, seen["masks"]
        return sight

    def act(self, verb: str, point: Array) -> None:
        sight, masks = self._look()
        pixels = pixels_at(sight, point, self._settings.reach)
        if verb == "pick":
            self._pick([masks[pixel] for pixel in pixels])
        elif self._held is None:
            raise Refusal("the hand is empty")
        elif not any(self.put(self._held.id, point_at(sight, pixel)) for pixel in pixels):
            raise Refusal("there is no room", Outcome.BLOCKED)

    def close(self) -> None:
        self.link.close()

    def things(self) -> list[TrueObject]:
        if self._truth is None:
            items, held = list(self._scene.items.values()), None
            if self._held:
                box = self._held.box - self._held.box.mean(axis=0) + self._hand()
                held = items[items.index(self._held)] = replace(self._held, box=box)
            small = self._settings.portable_size
            self._truth = inventory.truth(items, self._scene.regions, held, small)
        return list(self._truth)

    def masks(self) -> dict[str, Array]:
        sight, masks = self._look()
        masks = np.where(sight.depth > 0, masks.astype(np.int64), -1)  # 0 is also an object's id
        shown = set(np.unique(masks).tolist())
        return {name: masks == i.mask for name, i in self._scene.items.items() if i.mask in shown}

    def rooms(self) -> list[TrueRoom]:
        height = self.floor_height() + STOREY_M
        return [region.room for region in self._scene.regions if region.spans(height)]

    def floor(self) -> Array:
        return np.unique(storey(self._scene.island, self._on_mesh[2])[:, :2], axis=0)

    def held(self) -> str | None:
        return self._held.id if self._held else None

    def portable(self) -> list[str]:
        return [item.id for item in self._scene.portable]

    def tops(self) -> list[str]:
        return [item.id for item in self._scene.tops()]

    def spots(self, thing: str, top: str | None) -> Array:
        items = self._scene.items
        return self._scene.spots(items[thing], items[top] if top else None)

    def put(self, thing: str, spot: Array) -> bool:
        item = self._scene.items[thing]
        if stands := item.portable and self._scene.stand(item, np.asarray(spot, float)):
            self._hold(None if item is self._held else self._held)
        return stands

    def set_state(self, thing: str, state: str, value: bool) -> bool:
        """Nothing here has a state."""
        return False

    def teleport(self, stance: Stance) -> None:
        point = axes.theirs((stance.x, stance.y, self._on_mesh[2]))
        self._stand_at(axes.ours(self.link.call("snap", point=point)))
        self.aim(stance.yaw, stance.tilt)

    def _pick(self, shown: list[int]) -> None:
        if self._held:
            raise Refusal("the hand is full")
        portable = {item.mask: item for item in self._scene.portable}
        item = next((portable[mask] for mask in shown if mask in portable), None)
        if item is None:
            raise Refusal("nothing there can be picked up")
        if any(thing.on == item.id for thing in self.things()):
            raise Refusal("something stands on it", Outcome.BLOCKED)
        self._scene.stow(item)
        self._hold(item)

    def _hold(self, item: Item | None) -> None:
        self._held, self._seen, self._truth = item, None, None

    def _stand_at(self, on_mesh: Array) -> None:
        self._on_mesh, self._seen = on_mesh, None
        self._base = np.append(on_mesh[:2], self._scene.surfaces.floor_under(on_mesh))
        if self._held:
            self._truth = None

    def _hand(self) -> Array:
        return np.asarray(self._base + np.array([0, 0, self._settings.camera_height / 2]))

    def _look(self) -> tuple[Sight, Array]:
        if self._seen is None:
            self.sense()
        assert self._seen
        return self._seen
