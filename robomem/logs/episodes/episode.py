"""Reading a recorded episode."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from robomem.errors import InputError
from robomem.frame import Frame, Intrinsics
from robomem.geometry import Array
from robomem.logs.bags.bag import Bag
from robomem.logs.bags.mcap_file import McapFile
from robomem.logs.episodes import events
from robomem.logs.opening import readable
from robomem.logs.problems import Findings, Unusable
from robomem.logs.ros import pictures
from robomem.logs.ros.messages import stamp_of
from robomem.logs.stamps import SAME_MOMENT
from robomem.robot import Observation

_BLOCK = 1 << 22  # bytes


class Event(NamedTuple):
    """`time` is on the robot's clock."""

    kind: str
    facts: dict[str, Any]
    time: float
    place: int


class RecordedEpisode:
    """
    Attributes:
        robot: The facts of its first event.
        findings: What was lost, if the file is cut short or damaged.
    """

    def __init__(self, bag: Bag, findings: Findings) -> None:
        self._bag, self.path, self.findings = bag, bag.path, findings
        topics = [bag.topics[name] for name in events.TOPICS if name in bag.topics]
        rows = [(n, row) for n, topic in enumerate(topics) for row in range(len(topic))]
        order = np.concatenate([topic.places for topic in topics]).argsort()
        self._topics, self._rows = topics, np.array(rows)[order]
        self._decoded: dict[str, tuple[int, Frame]] = {}
        with self.sound():
            self.robot = next(self.events()).facts
            if self.robot["format"] > events.FORMAT:
                cause = f"{self.path} was recorded by a newer robomem, in format"
                raise InputError(f"{cause} {self.robot['format']}.", "Update robomem.")

    @classmethod
    def at(cls, path: Path) -> "RecordedEpisode | None":
        """None for any other bag, and for what is no bag."""
        if path.suffix.lower() != ".mcap" or not path.is_file():
            return None
        with readable(path):
            bag = Bag(path, findings := Findings())
        return cls(bag, findings) if events.TOPIC_OF["robot"] in bag.topics else None

    def __len__(self) -> int:
        return len(self._rows)

    def events(self, start: int = 0) -> Iterator[Event]:
        """They end at the first that is damaged, since all after it depends on it."""
        for number, row in self._rows[start:].tolist():
            topic = self._topics[number]
            place, time = int(topic.places[row]), float(topic.received[row])
            try:
                facts = json.loads(self._bag.message(topic, place).data)
                kind = str(facts.pop("kind"))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                message = f"{self.path} is damaged at {time:.2f}, and all after that is lost."
                self.findings.warn("cut_short", f"{message} If it is a copy, copy it again.")
                return
            yield Event(kind, facts, time, place)

    def observation(self, event: Event, cameras: Collection[str] | None = None) -> Observation:
        """Exactly as the robot gave it. With `cameras`, only those are decoded."""
        with self.sound():
            facts, wanted = event.facts, event.facts["frames"] if cameras is None else cameras
            frames = {name: self._frame(facts["frames"][name], event.place) for name in wanted}
            base, gripper, body = (_array(facts[name]) for name in events.POSES)
            body = None if body is None else body.reshape(-1, 4)
            joints = {name: float(value) for name, value in facts["joints"].items()}
            return Observation(facts["time"], frames, joints, base, gripper, body, facts["holding"])

    def copy_memory(self, target: Path) -> bool:
        """Write the memory as it was at the start, if the episode has got so far."""
        file = self._bag.volumes[0]
        if not isinstance(file, McapFile) or events.MEMORY not in file.attachments:
            return False
        position, left = file.attachments[events.MEMORY]
        with readable(target), file.path.open("rb") as source, target.open("xb") as copy:
            source.seek(position)
            while left > 0 and (block := source.read(min(left, _BLOCK))):
                left -= copy.write(block)
        return True

    @contextmanager
    def sound(self) -> Iterator[None]:
        """Refuse an episode whose events, read within, are not as a recorder writes them."""
        try:
            yield
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, StopIteration) as error:
            raise Unusable(
                "damaged_episode",
                f"{self.path} is no whole episode: {str(error) or 'it has no first event'}.",
                "Copy it again. To map what is left, as of any bag: replay --world-frame map.",
            ) from error

    def _frame(self, facts: dict[str, Any], before: int) -> Frame:
        """A picture that several observations share was stored once, before the first."""
        topic, time = facts["topic"], facts["time"]
        place = self._last(f"{topic}/color/image_raw", before)
        if topic not in self._decoded or self._decoded[topic][0] != place:
            color, depth = self._image(f"{topic}/color/image_raw", before, time), None
            if facts["has_depth"]:
                depth = pictures.depth_of(self._image(f"{topic}/depth/image_raw", before, time))
            lens, pose = Intrinsics(*facts["intrinsics"]), _array(facts["world_from_camera"])
            frame = Frame(time, pictures.color_of(color), depth, lens, pose, facts["camera"])
            self._decoded[topic] = place, frame
        return self._decoded[topic][1]

    def _last(self, topic: str, before: int) -> int:
        places = self._bag.topics[topic].places
        return int(places[np.searchsorted(places, before) - 1])

    def _image(self, topic: str, before: int, time: float) -> Any:
        message = self._bag.message(self._bag.topics[topic], self._last(topic, before))
        if abs(stamp_of(message) - time) > SAME_MOMENT and time < 2**31 - 1:
            raise ValueError(f"it lacks the picture of {time:.2f} on {topic}")
        return message


def _array(values: Any) -> Array | None:
    return None if values is None else np.array(values, float)
