"""What is in a scene: its objects' boxes and labels, what stands on what, and its rooms."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from robomem.errors import InputError, suggest
from robomem.geometry import Array, vector
from robomem.world import TrueObject, TrueRoom
from robomem_sim.habitat import axes
from robomem_sim.habitat.settings import HabitatSettings
from robomem_sim.habitat.worker import FIRST_MASK

RESTING_M = 0.05  # between a thing and what it stands on: collision shapes are not exact
_BUILDING = {"wall", "floor", "ceiling"}
_NAMELESS = {"", "void", "misc", "unknown", "unlabeled", "undefined", "remove"}


@dataclass(eq=False)
class Item:
    """
    Attributes:
        box: The lowest and the highest corner (2, 3).
        mask: Its value in the semantic picture.
        number: Habitat's id. None for a part of the scene's mesh.
    """

    label: str
    box: Array
    mask: int
    number: int | None = None
    portable: bool = False
    id: str = ""

    @property
    def size(self) -> Array:
        return np.asarray(self.box[1] - self.box[0])

    @property
    def foot(self) -> Array:
        return np.append(self.box[:, :2].mean(axis=0), self.box[0, 2])


@dataclass(frozen=True, eq=False)
class Region:
    room: TrueRoom
    bottom: float
    top: float

    def spans(self, height: float) -> bool:
        return self.bottom <= height <= self.top

    def holds(self, point: Array) -> bool:
        outline, (x, y, z) = np.array(self.room.outline, np.float32), vector(point)
        return self.spans(z) and cv2.pointPolygonTest(outline, (x, y), False) >= 0


def words(name: str) -> str:
    """A plain label from a category or a template: "003_cracker_box" is a "cracker box"."""
    name = re.sub(r"^frl_apartment_|^\d+-[a-z]_|[0-9a-f]{16,}.*", "", name.split("/")[0])
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    name = re.sub(r"^(family|laundry|meeting|utility)room", r"\1 room", name)  # Matterport3D's
    return " ".join(re.findall(r"[^\W\d_]+", name.lower()))


def template_of(handle: str) -> str:
    """An instance's handle is its template's name and a count, as in "chair_:0000"."""
    return re.sub(r"_:\d+$", "", handle)


def item_of(body: dict[str, Any], label: str, portable: bool) -> Item:
    box, number = axes.our_box(body["box"]), body["number"]
    return Item(label or "object", box, FIRST_MASK + number, number, portable)


def own_items(
    bodies: list[dict[str, Any]], semantics: dict[str, Any], settings: HabitatSettings
) -> list[Item]:
    """A scene's rigid and articulated objects, and the annotated parts of its mesh."""
    # 0 is the semantic id of an object that has been given none.
    categories = {index: words(name) for index, name in semantics["categories"] if index}
    items, templates = [], {template_of(body["handle"]) for body in bodies}
    for unknown in sorted(settings.labels.keys() - templates):
        fix = suggest(unknown, templates) if templates else "Leave `labels` out: it has no objects."
        raise InputError(f"`labels` names '{unknown}', which the scene does not have.", fix)
    for body in sorted(bodies, key=lambda body: body["handle"]):
        template, category = template_of(body["handle"]), categories.get(body["category"], "")
        label = words(template) if category in _NAMELESS else category
        small = np.ptp(body["box"], axis=0).max() <= settings.portable_size
        label = settings.labels.get(template, label).lower()
        items.append(item_of(body, label, bool(small) and not body["fixed"]))
    for part in semantics["objects"]:
        if (label := words(part["name"])) not in _BUILDING | _NAMELESS and any(part["half"]):
            box = axes.box_round(part["centre"], part["half"], part["turn"])
            items.append(Item(label, box, part["mask"]))
    return items


def named(items: list[Item]) -> dict[str, Item]:
    counts: Counter[str] = Counter()
    for item in items:
        counts[item.label] += 1
        item.id = f"{item.label.replace(' ', '_')}_{counts[item.label]}"
    return {item.id: item for item in items}


def regions_of(semantics: dict[str, Any]) -> list[Region]:
    """A region without a loop has its box for an outline. One with neither is left out."""
    regions = []
    for region in semantics["regions"]:
        (x0, y0, bottom), (x1, y1, top) = axes.our_box(region["box"])
        loop = [vector(axes.ours((x, 0, z)))[:2] for x, z in region["loop"]]
        outline = np.array(loop or [(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        if area := cv2.contourArea(outline.astype(np.float32), oriented=True):
            corners = tuple((float(x), float(y)) for x, y in outline[:: 1 if area > 0 else -1])
            room = TrueRoom(region["id"], words(region["name"]) or "room", corners)
            regions.append(Region(room, bottom, top))
    return regions


def truth(
    items: list[Item], regions: list[Region], held: Item | None, small: float
) -> list[TrueObject]:
    """`small` is the longest side, in metres, of a thing that is not furniture."""
    standing = [item for item in items if item is not held]
    boxes = np.array([item.box for item in standing]).reshape(-1, 2, 3)
    things = []
    for item in items:
        centre = item.box.mean(axis=0)
        below = None if item is held else support(item, boxes)
        on = None if below is None else standing[below].id
        room = next((region.room.name for region in regions if region.holds(centre)), None)
        loose = item.portable or bool(on and item.size.max() <= small)
        things.append(
            TrueObject(
                item.id, item.label, vector(centre), vector(item.size), on, room, small=loose
            )
        )
    return things


def support(item: Item, boxes: Array) -> int | None:
    """Of the wider boxes that its foot is on or in, as on a shelf, the one whose top is nearest."""
    (low, high), foot = boxes.swapaxes(0, 1), item.foot
    sizes = high - low
    under = (
        ((low[:, :2] <= foot[:2]) & (foot[:2] <= high[:, :2])).all(axis=1)
        & (sizes[:, :2].prod(axis=1) > item.size[:2].prod())
        & (foot[2] > low[:, 2] + np.minimum(RESTING_M, sizes[:, 2] / 2))
        & (foot[2] < high[:, 2] + RESTING_M)
    )
    gaps = np.where(under, np.abs(high[:, 2] - foot[2]), np.inf)
    return int(gaps.argmin()) if under.any() else None
