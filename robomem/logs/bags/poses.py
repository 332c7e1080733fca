"""The camera's poses in a bag: from tf, or from an odometry or pose topic."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from robomem.errors import suggest
from robomem.geometry import Array
from robomem.logs.bags.bag import Bag, Topic, earlier_pieces
from robomem.logs.bags.streams import OWN, unknown_topic
from robomem.logs.bags.windows import Windows
from robomem.logs.options import LogOptions
from robomem.logs.problems import Findings, Unusable
from robomem.logs.ros.messages import TF, frame_name, frame_of, stamp_of
from robomem.logs.ros.tf import Link, TfTree
from robomem.logs.ros.trajectory import values_of

_KINDS = (
    "nav_msgs/msg/Odometry",
    *(f"geometry_msgs/msg/{name}Stamped" for name in ("Pose", "PoseWithCovariance", "Transform")),
)
_NOT_OWN_POSES = "goal", "initialpose", "target", OWN
_GIVE_LINK = 'give the missing link with --static-tf "x y z yaw pitch roll PARENT CHILD"'


@dataclass(frozen=True, eq=False)
class Poses:
    """`first` is a pose topic's link, down to the frame `start`, and tf leads to it from `world`.

    With tf alone, there is no such link and the two frames are one.
    """

    tree: TfTree
    world: str
    start: str
    camera: str
    first: Link | None
    choices: dict[str, str]
    lag: float
    """Seconds from a pose's stamp to its receipt, typically."""

    @property
    def links(self) -> list[Link]:
        rest = self.tree.route(self.start, self.camera) or []
        if self.first is None:
            return rest
        return [*(self.tree.route(self.world, self.first.parent) or ()), self.first, *rest]

    def at(self, times: Array) -> Array:
        rest = self.tree.lookup(self.start, self.camera, times)
        if self.first is None:
            return rest
        above = self.tree.lookup(self.world, self.first.parent, times)
        return np.asarray(above @ self.first.poses.at(times) @ rest)


class PoseReader:
    """It reads tf at once. `frames` are those of the pictures, the colour's first.

    Of several robots' tf topics, it reads those in the namespaces that hold the topic `beside`.
    """

    def __init__(
        self,
        bag: Bag,
        frames: list[str],
        beside: str,
        windows: Windows,
        options: LogOptions,
        findings: Findings,
    ) -> None:
        self._bag, self._windows, self._options, self._findings = bag, windows, options, findings
        self._camera, self._lags = next(iter(frames), ""), list[float]()
        self._topics = self._pose_topics()
        posed = [frame for topic in self._topics for frame in self._ends(topic)]
        tfs = bag.of_kind(TF)
        self._tf = [t for t in tfs if beside.startswith(t.name.rpartition("/")[0] + "/")]
        self._tf = tfs if all(map(_is_static, self._tf)) else self._tf
        named = options.pose_frame, options.world_frame
        self.tree = TfTree(filter(None, (*frames, *posed, *named)))
        self._read_tf()

    def poses(self) -> Poses:
        options, tree, camera = self._options, self.tree, self._camera
        world = options.world_frame or tree.world_for(camera)
        if options.pose_topic:
            return self._from_topic(self._topics[0])
        if world and tree.route(world, camera) is not None and camera in tree:
            return self._from_tf(world)
        for topic in self._topics:
            if (
                not options.world_frame
                or tree.route(options.world_frame, self._ends(topic)[0]) is not None
            ):
                return self._from_topic(topic)
        if options.world_frame and options.world_frame not in tree:
            frames = {frame for child in tree.links for frame in tree.lineage(child)}
            fix = suggest(options.world_frame, frames) if frames else "It has no tf at all."
            raise Unusable("no_transform", f"{self._bag.path} has no frame '{world}'.", fix)
        if world:
            raise self._no_transform(world)
        root = tree.lineage(camera)[-1]
        if any(link.poses.moves for link in tree.route(root, camera) or ()):
            self._findings.warn(
                "unusual_world",
                f"Poses are in '{root}', the root of tf, which is none of map, world and odom. If "
                "it stands still, say so with --world-frame. If it moves, record its pose too.",
            )
            return self._from_tf(root)
        held = f"Its tf holds only {tree.outline(camera)}." if tree.links else "It has no tf."
        raise Unusable(
            "no_poses",
            f"{self._bag.path} has no camera poses. {held} No topic has odometry or a pose.",
            "Record /tf and /tf_static while SLAM or odometry runs. For a camera that never moves, "
            f'give --static-tf "x y z yaw pitch roll map {camera or "FRAME"}".',
        )

    def _from_tf(self, world: str) -> Poses:
        self._note_drift(world)
        choices = {"world_frame": world, "camera_frame": self._camera}
        return Poses(self.tree, world, world, self._camera, None, choices, self._lag())

    def _note_drift(self, world: str) -> None:
        if world.rpartition("/")[2] == "odom":
            self._findings.note(
                f"Poses are in '{world}', which drifts, and starts anew whenever the robot does. "
                "Record SLAM's map frame if there is one, or replay later bags with --align."
            )

    def _from_topic(self, topic: Topic) -> Poses:
        options, tree, camera = self._options, self.tree, self._camera
        root = tree.lineage(camera)[-1]
        bases = [f for f in tree.lineage(camera) if f.rpartition("/")[2].startswith("base")]
        child = options.pose_frame or self._ends(topic)[1] or [camera, *bases][-1]
        if options.mount and not options.pose_frame:
            child = camera  # the mount stands in for tf
        elif tree.route(child, camera) is None:
            fix = (
                f"Or, if {topic.name} gives the camera's own poses, --pose-frame {camera or root}."
            )
            raise self._no_transform(child, f" {fix}")
        link, self._lags = Link(self._ends(topic)[0], child, static=False), []
        if tree.route(world := options.world_frame or link.parent, link.parent) is None:
            cause = f"{topic.name} is in '{link.parent}', and no tf leads there from '{world}'."
            raise Unusable("no_transform", cause, "Leave out --world-frame.")
        self._note_drift(world)
        for row, message in self._bag.whole(topic, self._windows.rows(topic)):
            stamp = stamp_of(message) or topic.received[row]
            link.poses.add(stamp, values_of(_pose_in(message)))
            self._lags.append(topic.received[row] - stamp)
        if others := [each.name for each in self._topics if each is not topic]:
            self._findings.note(
                f"Poses are read from {topic.name}, not from {', '.join(others)}. "
                "Give --pose-topic to use another."
            )
        choices = {"pose_topic": topic.name, "pose_frame": child, "camera_frame": camera}
        return Poses(tree, world, child, camera, link, choices, self._lag())

    def _pose_topics(self) -> list[Topic]:
        """The named one, or else all that could be the robot's own, the fastest first."""
        topics, name = self._bag.of_kind(*_KINDS), self._options.pose_topic
        if name and name not in (names := [each.name for each in topics]):
            raise unknown_topic(self._bag, name, "--pose-topic", names)
        if name:
            return [self._bag.topics[name]]
        own = [t for t in topics if not any(word in t.name for word in _NOT_OWN_POSES)]
        return sorted(own, key=len, reverse=True)

    def _ends(self, topic: Topic) -> tuple[str, str]:
        """The frame that its poses are in, and the one whose they are if it says."""
        _, first = next(self._bag.whole(topic), (0, None))
        return frame_of(first) if first else "", frame_name(getattr(first, "child_frame_id", ""))

    def _read_tf(self) -> None:
        bag, tree = self._bag, self.tree
        for source in (*self._earlier_pieces(), bag):
            for topic in filter(_is_static, self._tf if source is bag else source.of_kind(TF)):
                for _, message in source.whole(topic, _first_and_last(topic)):
                    tree.hear(message, static=True)
        for values, parent, child in self._options.static_tf:
            tree.links.pop(child, None)
            tree.add(parent, child, values, None)
            if child not in tree.links:
                cause = f"--static-tf makes a loop: '{parent}' is already under '{child}'."
                raise Unusable("no_transform", cause, "Give the parent first, then the child.")
        for topic in self._tf:
            rows = [] if _is_static(topic) else self._windows.rows(topic)
            # A link that is published only once is published at the start.
            for row, message in bag.whole(topic, sorted({*rows, *range(min(20, len(rows)))})):
                tree.hear(message, static=False, received=topic.received[row])
                if (
                    row % 8 == 0
                    and message.transforms
                    and (stamp := stamp_of(message.transforms[0]))
                ):
                    self._lags.append(topic.received[row] - stamp)

    def _earlier_pieces(self) -> Iterator[Bag]:
        """Only the first file of a split bag has /tf_static."""
        if self._bag.path.is_file() and not any(map(_is_static, self._bag.of_kind(TF))):
            for path in earlier_pieces(self._bag.path)[:1]:
                with suppress(Unusable):
                    if any(map(_is_static, (piece := Bag(path, Findings())).of_kind(TF))):
                        self._findings.note(f"/tf_static is read from {path.name}, beside it.")
                        yield piece

    def _lag(self) -> float:
        return float(np.median(self._lags or [0]))

    def _no_transform(self, world: str, more: str = "") -> Unusable:
        tree, camera, path = self.tree, self._camera, self._bag.path
        holds = f"Its tf holds {tree.outline(camera)}." if tree.links else "It has no tf."
        if not camera:
            cause = f"{path} has no pictures that name their frame. {holds}"
            return Unusable("no_transform", cause, "Name the camera's with --camera-frame.")
        if any(map(_is_static, self._bag.of_kind(TF))):
            fix = f"Publish it, or {_GIVE_LINK}."
        else:
            fix = f"Record /tf_static too, or {_GIVE_LINK}. Of a split bag, give the whole folder."
        if camera not in tree and tree.links:
            fix += " If tf has another name for the camera, give it with --camera-frame."
        cause = f"{path} has no transform from '{world}' to '{camera}'. {holds}"
        return Unusable("no_transform", cause, fix + more)


def _is_static(topic: Topic) -> bool:
    return "static" in topic.name


def _first_and_last(topic: Topic, most: int = 500) -> list[int]:
    """Some robots repeat their static transforms without end."""
    return [row for row in range(len(topic)) if not most <= row < len(topic) - most]


def _pose_in(message: Any) -> Any:
    pose = message.transform if hasattr(message, "transform") else message.pose
    return getattr(pose, "pose", pose)
