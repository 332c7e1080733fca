"""Our verbs as THOR's actions, each aimed at a pixel that the robot's own depth has chosen."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from robomem.geometry import Array
from robomem.robot import Outcome
from robomem_sim.engines.aiming import Pixel, on_edges, pixels_at, spread
from robomem_sim.engines.engine import Refusal, Sight
from robomem_sim.thor.conventions import on_screen
from robomem_sim.thor.settings import ThorSettings
from robomem_sim.thor.unity import Unity

_ACTIONS = {
    "pick": "PickupObject",
    "place": "PutObject",
    "open": "OpenObject",
    "close": "CloseObject",
    "switch on": "ToggleObjectOn",
    "switch off": "ToggleObjectOff",
    "slice": "SliceObject",
}
VERBS = frozenset((*_ACTIONS, "clean", "heat", "cool"))

# THOR's messages name objects and give their positions, so only our words for them are passed on.
_NO_NEED = r"already (on|off|clean)"
_MISSES = {  # for which another pixel may do
    r"no sim ?objects? found|object not found": "nothing is there",
    r"property canpickup": "what is there cannot be picked up",
    r"not a receptacle|no valid receptacle": "nothing can be put on what is there",
    r"not an openable": "what is there does not open",
    r"not toggleable|controlled by another": "what is there has no switch",
    r"not have dirtyable": "what is there cannot be cleaned",
    r"canbesliced": "what is there cannot be sliced",
    r"visibilitydistance|visibledistance": "it is out of reach",
    r"currently visible|occluded|obstructed|viewport|specified visibility": "it is not in sight",
}
_OBSTACLES = {
    r"something in it already": "the hand is full",
    r"isn't holding anything": "the hand is empty",
    r"is closed": "it is shut",
    r"must be closed": "it must be shut first",
    r"must be off": "it must be switched off first",
    r"is broken": "it is broken",
    r"no valid positions|is full|blocking held": "there is no room",
    r"cannot be placed in|not a valid object type": "such a thing does not go there",
    r"collid|clip|failed to open": "something is in the way",
}
# THOR would clean a thing anywhere, and shut one in any cupboard.
_APPLIANCES = {
    "clean": ("Sink", "SinkBasin", "Bathtub", "BathtubBasin"),
    "heat": ("Microwave",),
    "cool": ("Fridge",),
}
_CHANGED_M = 0.004  # of depth, which has no noise


def refusal_of(message: str) -> Refusal:
    """Unreachable where the aim may be at fault, and blocked otherwise."""
    for reasons, outcome in ((_MISSES, Outcome.UNREACHABLE), (_OBSTACLES, Outcome.BLOCKED)):
        for pattern, reason in reasons.items():
            if re.search(pattern, message, re.IGNORECASE):
                return Refusal(reason, outcome)
    return Refusal("the simulator refuses", Outcome.BLOCKED)


class Verbs:
    """`load` is the name of what the hand holds, which is never used to aim."""

    def __init__(self, unity: Unity, sense: Callable[[], Sight], settings: ThorSettings) -> None:
        self._unity, self._sense, self._settings = unity, sense, settings

    def do(self, verb: str, point: Array) -> None:
        pixels = pixels_at(self._sense(), point, self._settings.reach)
        if verb in _ACTIONS:
            self._at(_ACTIONS[verb], pixels)
            return
        if not (load := self._unity.held()):
            raise Refusal("the hand is empty", Outcome.BLOCKED)
        if verb == "clean":
            thing = self._set_down(pixels)
            try:
                self._require_appliance(verb, load)
                if self._unity.object_named(load)["dirtyable"]:
                    self._at("CleanObject", thing)
            finally:
                self._take_again(thing, load)
        else:
            self._shut_in(pixels, verb, load)

    def _shut_in(self, front: Sequence[Pixel], verb: str, load: str) -> None:
        """Put the load in an appliance, run that, and take the load out again."""
        shut = self._sense()
        self._at("OpenObject", front)
        opened = self._sense()
        door = [*_changed(opened, shut.depth - opened.depth), *front]
        try:
            thing = self._set_down([*front, *_changed(opened, opened.depth - shut.depth)])
            try:
                self._at("CloseObject", door)
                self._require_appliance(verb, load)
                if verb == "heat":
                    self._at("ToggleObjectOn", front)
                    self._at("ToggleObjectOff", front)
            finally:
                with suppress(Refusal):
                    self._at("OpenObject", front)
                self._take_again(thing, load)
        finally:
            if self._unity.held():  # else the door stays open, so that the thing can be found
                self._at("CloseObject", door)

    def _require_appliance(self, verb: str, load: str) -> None:
        """A rule of the world, as THOR's own are: the agent learns only that it failed."""
        holders = self._unity.object_named(load)["parentReceptacles"] or ()
        kinds = {o["objectType"] for o in self._unity.objects if o["objectId"] in holders}
        if kinds.isdisjoint(_APPLIANCES[verb]):
            raise Refusal(f"what is there does not {verb} things", Outcome.BLOCKED)

    def _set_down(self, pixels: Sequence[Pixel]) -> list[Pixel]:
        """Gives the pixels of the thing: those that have come nearer."""
        before = self._sense()
        aimed = self._at("PutObject", pixels)
        after = self._sense()
        return [*_changed(after, before.depth - after.depth), aimed]

    def _take_again(self, pixels: Sequence[Pixel], load: str) -> None:
        with suppress(Refusal):
            self._at("PickupObject", pixels)
        if self._unity.held() != load:
            raise Refusal("it was set down there, and cannot be taken back", Outcome.BLOCKED)

    def _at(self, action: str, pixels: Sequence[Pixel]) -> Pixel:
        """At the first pixel that shows something fit for the action."""
        arguments: dict[str, Any] = {"forceAction": self._settings.force}
        if action == "PutObject":
            arguments |= {"placeStationary": True, "putNearXY": True}
        refusals = []
        for pixel in pixels:
            where = on_screen(pixel, self._sense().depth.shape)
            error = self._unity.attempt(action, **where, **arguments)
            if error is None or re.search(_NO_NEED, error, re.IGNORECASE):
                return pixel
            refusals.append(refusal_of(error))
            if refusals[-1].outcome is Outcome.BLOCKED:
                raise refusals[-1]
        raise refusals[0] if refusals else Refusal("it is not in sight")


def _changed(sight: Sight, metres: Array) -> list[Pixel]:
    """Well inside the region whose depth has changed by a positive amount."""
    from scipy.ndimage import distance_transform_edt

    region = (metres > _CHANGED_M) & (sight.depth > 0)
    inward = distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
    return spread(sight, np.where(region, on_edges(sight.depth) - inward, np.inf), 0)
