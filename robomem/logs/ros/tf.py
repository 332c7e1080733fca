"""The tree of frames that tf messages describe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from robomem.geometry import Array
from robomem.logs.ros.messages import frame_name, frame_of, stamp_of
from robomem.logs.ros.trajectory import Trajectory, values_of

WORLDS = "map", "world", "odom"
"""The usual names of fixed frames, the best first."""
_UNSORTED = 50  # poses of any link that are kept, until it is known whether they matter


@dataclass
class Link:
    """`rivals` are other parents that were claimed for the child, and ignored."""

    parent: str
    child: str
    static: bool
    poses: Trajectory = field(default_factory=Trajectory)
    rivals: set[str] = field(default_factory=set)


class TfTree:
    """It keeps the history only of links above the `wanted` frames, since a robot has dozens."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self.links: dict[str, Link] = {}
        self._wanted, self._worlds = set(wanted), set[str]()
        self._needed = set(self._wanted)

    def __contains__(self, frame: str) -> bool:
        return frame in self.links or any(link.parent == frame for link in self.links.values())

    def want(self, *frames: str) -> None:
        self._wanted.update(frames)
        self._needed = {up for each in self._wanted | self._worlds for up in self.lineage(each)}

    def hear(self, message: Any, *, static: bool, received: float = 0.0) -> None:
        """A TFMessage. `received` stands in for a stamp of 0."""
        for each in message.transforms:
            parent, child = frame_of(each), frame_name(each.child_frame_id)
            stamp = None if static else stamp_of(each) or received
            self.add(parent, child, values_of(each.transform), stamp)

    def add(self, parent: str, child: str, values: Sequence[float], stamp: float | None) -> None:
        """`values` are x y z qx qy qz qw. Without a stamp, they hold always and replace others."""
        link = self.links.get(child)
        if link is None or (stamp is None and link.parent == parent):
            if not (parent and child) or child in self.lineage(parent):
                return
            link = self.links[child] = Link(parent, child, static=stamp is None)
            self._worlds |= {child} if child.rpartition("/")[2] in WORLDS else set()
            self.want()
        elif link.parent != parent:
            link.rivals.add(parent)
            return
        elif link.static or (child not in self._needed and len(link.poses) >= _UNSORTED):
            return
        link.poses.add(stamp or 0.0, values)

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root of its tree."""
        line = [frame]
        while line[-1] in self.links:
            line.append(self.links[line[-1]].parent)
        return line

    def route(self, target: str, source: str) -> list[Link] | None:
        """The links between two frames, or None if they are in different trees."""
        ours, theirs = self.lineage(source), self.lineage(target)
        if ours[-1] != theirs[-1]:
            return None
        return [self.links[f] for f in (*ours, *theirs) if (f in ours) != (f in theirs)]

    def lookup(self, target: str, source: str, times: Array) -> Array:
        """`target_from_source` (N, 4, 4) at each time; all NaN where it is not known."""
        if (route := self.route(target, source)) is None:
            return np.full((len(times), 4, 4), np.nan)
        ours = self.lineage(source)
        up = down = np.tile(np.eye(4), (len(times), 1, 1))
        for link in route:
            if link.child in ours:
                up = link.poses.at(times) @ up
            else:
                down = link.poses.at(times) @ down
        back = np.tile(np.eye(4), (len(times), 1, 1))
        back[:, :3, :3] = down[:, :3, :3].swapaxes(1, 2)
        back[:, :3, 3:] = -back[:, :3, :3] @ down[:, :3, 3:]
        return np.asarray(back @ up)

    def world_for(self, frame: str) -> str | None:
        """The best frame of a usual name: in this frame's tree if it has one, else in another."""
        frames = {name for link in self.links.values() for name in (link.parent, link.child)}
        named = [each for each in sorted(frames) if each.rpartition("/")[2] in WORLDS]
        named.sort(key=lambda each: WORLDS.index(each.rpartition("/")[2]))
        above, root = self.lineage(frame), self.lineage(frame)[-1]
        named.sort(key=lambda each: (each not in above, self.lineage(each)[-1] != root))
        return next(iter(named), None)

    def outline(self, frame: str) -> str:
        """Each tree as its longest branch, or as the one that leads to `frame`."""
        branches = {line[-1]: line for line in sorted(map(self.lineage, self.links), key=len)}
        if frame in self:
            branches[self.lineage(frame)[-1]] = self.lineage(frame)
        trees = [" > ".join(reversed(line)) for line in branches.values()]
        count = {1: "one tree", 2: "two trees"}.get(len(trees), f"{len(trees)} trees")
        claims = (
            f"; '{link.child}' is also claimed by '{min(link.rivals)}', but can have one parent"
            for link in self.links.values()
            if link.rivals
        )
        return f"{count}: {', and '.join(trees[:4])}{next(claims, '')}"
