"""What is needed of a URDF: its tree, its limits and its plain solids. No mesh file is read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.errors import InputError
from robomem.geometry import Array, rigid
from robomem.spheres import covering, placed

_MOVING = "revolute", "continuous", "prismatic"
_FIX = "Give the URDF that robot_state_publisher has. A xacro file must be expanded first."


@dataclass(frozen=True)
class Joint:
    """`mimic` is the joint that it follows, with a factor and an offset."""

    child: str
    limits: tuple[float, float]
    speed: float
    mimic: tuple[str, float, float] | None


class Urdf:
    """
    Attributes:
        joints: Those that move.
        skeleton: The tree alone, as a URDF that MuJoCo loads.
    """

    def __init__(self, text: str) -> None:
        try:
            robot = fromstring(text.strip())
            self.links = {link.attrib["name"]: link for link in robot.findall("link")}
            self._all = robot.findall("joint")
            moving = (joint for joint in self._all if joint.get("type") in _MOVING)
            self.joints = {joint.attrib["name"]: _joint(joint) for joint in moving}
            self.skeleton = self._skeleton()
        except (ParseError, ValueError, KeyError) as error:
            what = f"it lacks a {error}" if isinstance(error, KeyError) else error
            raise InputError(f"The URDF cannot be read: {what}.", _FIX) from error

    def with_mimics(self, positions: Mapping[str, float]) -> dict[str, float]:
        """The positions of its own joints alone."""
        own = {name: positions.get(name, 0.0) for name in self.joints}
        for name, joint in self.joints.items():
            if joint.mimic and name not in positions:
                leader, factor, offset = joint.mimic
                own[name] = own.get(leader, 0.0) * factor + offset
        return own

    def spheres(self, thickness: float) -> dict[str, Array]:
        """By link. One that is all meshes is taken for rods of this radius to its next joints."""
        try:
            return {name: self._link_spheres(name, thickness) for name in self.links}
        except (ValueError, KeyError, IndexError) as error:
            raise InputError(f"A solid of the URDF cannot be read: {error}.", _FIX) from error

    def _link_spheres(self, name: str, thickness: float) -> Array:
        shown, solid = (self.links[name].findall(tag) for tag in ("visual", "collision"))
        for parts in (shown, solid):
            if parts and all(part.find("geometry/mesh") is None for part in parts):
                return np.concatenate([placed(_origin(part), _solid(part)) for part in parts])
        if not (shown or solid):
            return np.zeros((0, 4))
        ends = [_origin(j)[:3, 3] for j in self._all if _child(j, "parent").get("link") == name]
        rods = [np.linspace(0, end, 2 + int(np.linalg.norm(end) / thickness)) for end in ends]
        centres = np.concatenate([np.zeros((1, 3)), *rods])
        return np.column_stack([centres, np.full(len(centres), thickness)])

    def _skeleton(self) -> str:
        robot = Element("robot", name="robot")
        flags = {"fusestatic": "false", "boundmass": "1", "boundinertia": "1"}
        SubElement(SubElement(robot, "mujoco"), "compiler", flags)
        for name in self.links:
            SubElement(robot, "link", name=name)
        for joint in self._all:
            name, kind = joint.attrib["name"], joint.attrib["type"]
            bare = SubElement(robot, "joint", name=name, type=kind if kind in _MOVING else "fixed")
            bare.extend(part for part in joint if part.tag in ("parent", "child", "origin", "axis"))
            if name in self.joints and math.isfinite((limits := self.joints[name].limits)[0]):
                SubElement(bare, "limit", lower=repr(limits[0]), upper=repr(limits[1]))
        return tostring(robot, encoding="unicode")


def _joint(joint: Element) -> Joint:
    limit, mimic = (_child(joint, tag).attrib for tag in ("limit", "mimic"))
    low, high = float(limit.get("lower", 0)), float(limit.get("upper", 0))
    free = joint.get("type") == "continuous" or not low < high
    factor, offset = float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0))
    return Joint(
        _child(joint, "child").attrib["link"],
        (-math.inf, math.inf) if free else (low, high),
        float(limit.get("velocity", 0)) or math.inf,
        (mimic["joint"], factor, offset) if mimic else None,
    )


def _solid(part: Element) -> Array:
    shape = _child(part, "geometry")[0]
    if shape.tag == "box":
        return covering("box", _numbers(shape.attrib["size"]) / 2)
    radius, length = float(shape.attrib["radius"]), float(shape.get("length", 0))
    return covering("cylinder" if length else "sphere", np.array([radius, length / 2]))


def _origin(part: Element) -> Array:
    xyz, rpy = (_numbers(_child(part, "origin").get(key, "0 0 0")) for key in ("xyz", "rpy"))
    return rigid(Rotation.from_euler("xyz", rpy).as_matrix(), xyz)


def _child(element: Element, tag: str) -> Element:
    found = element.find(tag)
    return Element(tag) if found is None else found


def _numbers(text: str) -> Array:
    return np.array(text.split(), float)
