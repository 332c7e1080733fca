"""Teleoperation bags, resampled at a fixed rate by when each message was received."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robomem.errors import InputError, suggest
from robomem.frame import Frame
from robomem.geometry import Array
from robomem.logs.bags.bag import Bag, Topic, bag_files
from robomem.logs.bags.picture_message import PictureMessage
from robomem.logs.bags.streams import OWN, colors, image_streams
from robomem.logs.contents import Dropped
from robomem.logs.opening import readable
from robomem.logs.problems import Findings
from robomem.logs.ros import signals
from robomem.logs.ros.messages import JOINTS, STRING
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import Embodiment
from robomem.policy.formats.common import DEFAULT_RATE, stamp_of
from robomem.policy.recipe import DataConfig
from robomem.robot import Observation

_LONGEST = 1_000_000  # steps
_STALE = 1.0  # seconds
_VELOCITY_LASTS = 0.5  # seconds, after which a base's controller brakes


@dataclass(frozen=True)
class _Signal:
    """One named number over time."""

    times: list[float]
    values: list[float]
    lasts: float = np.inf

    def add(self, time: float, delay: float, value: float) -> None:
        while not delay and self.times and self.times[-1] > time:
            del self.times[-1], self.values[-1]  # a new trajectory replaces the rest of the old
        self.times.append(time + delay)
        self.values.append(value)

    def at(self, times: Array) -> Array:
        order = np.argsort(self.times, kind="stable")
        last = order[(np.searchsorted(np.array(self.times)[order], times, "right") - 1).clip(0)]
        fresh = times - np.array(self.times)[last] <= self.lasts
        return np.where(fresh, np.array(self.values)[last], 0)


class Teleoperated:
    def __init__(self, paths: list[Path], config: DataConfig) -> None:
        self._paths, self._config, bag = paths, config, _open(paths[0])
        usable = [topic.name for topic in bag.of_kind(*signals.KINDS)]
        if not config.action_topics:
            raise InputError(
                f"It is not said which topic of {paths[0]} holds the actions.",
                f"Give --set data.action_topic=TOPIC. These could: {', '.join(usable) or 'none'}.",
            )
        joints = [t.name for t in bag.of_kind(JOINTS) if t.name not in config.action_topics]
        self._state = tuple(joints) if config.state is None else config.state
        self._cameras = {
            each.camera.strip("/").replace("/", "_"): each.name
            for each in colors([s for s in image_streams(bag) if not s.name.startswith(OWN)])
        }
        used = {*config.action_topics, *self._state, *self._cameras.values()}
        self.unused = tuple(name for name in usable if name not in used)
        self.embodiment = Embodiment(
            rate=config.rate or DEFAULT_RATE,
            cameras=tuple(self._cameras),
            joints=tuple(_signals(bag, self._state)),
            actions=tuple(_signals(bag, config.action_topics)),
        )

    def __len__(self) -> int:
        return len(self._paths)

    def stamp(self, index: int) -> str:
        return f"{stamp_of(bag_files(self._paths[index]))} {self._config.model_dump_json()}"

    def load(self, index: int, cameras: tuple[str, ...]) -> Demonstration:
        bag, body, period = _open(self._paths[index]), self.embodiment, 1 / self.embodiment.rate
        state, commands = _signals(bag, self._state), _signals(bag, self._config.action_topics)
        pictures = {name: _topic(bag, self._cameras[name]) for name in cameras}
        if lacking := [*({*body.joints} - {*state}), *({*body.actions} - {*commands})]:
            cause = f"{bag.path} lacks {', '.join(sorted(lacking))}, which {self._paths[0]} has."
            raise InputError(cause, "Leave one of the two out.")
        firsts = [min(s.times) for s in state.values()] + [
            t.received.min() for t in pictures.values()
        ]
        start = max([*firsts, min(min(signal.times) for signal in commands.values()) - period / 2])
        count = int((max(max(signal.times) for signal in commands.values()) - start) / period) + 1
        if not 1 < count < _LONGEST:
            cause = f"{bag.path} has {max(count, 0)} steps at which there are senses and actions."
            raise InputError(cause, "Check data.action_topic, or leave that bag out.")
        times = start + period * np.arange(count)
        for topic in (*pictures.values(), *(_topic(bag, name) for name in self._state)):
            _check_fresh(bag, topic, times)
        joints = {name: state[name].at(times + 1e-6) for name in body.joints}

        def observations() -> Iterator[Observation]:
            for step, time in enumerate(times.tolist()):
                frames = {name: _frame(bag, topic, time, name) for name, topic in pictures.items()}
                yield Observation(time, frames, {n: float(v[step]) for n, v in joints.items()})

        # A step's action is the last that was sent before the next step was seen.
        actions = np.column_stack([commands[n].at(times + period * 0.99) for n in body.actions])
        return Demonstration(str(bag.path), observations, actions, self._instruction(bag))

    def _instruction(self, bag: Bag) -> str:
        if (name := self._config.instruction_topic) is None:
            return ""
        return next((str(m.data) for _, m in bag.whole(_topic(bag, name, (STRING,)))), "")


def _open(path: Path) -> Bag:
    with readable(path):
        bag = Bag(path, findings := Findings())
    for message in findings.messages:
        warnings.warn(message, stacklevel=1)
    return bag


def _check_fresh(bag: Bag, topic: Topic, times: Array) -> None:
    received = np.sort(topic.received)
    ages = times - received[(np.searchsorted(received, times, "right") - 1).clip(0)]
    if ages.max() > _STALE:
        raise InputError(
            f"In {bag.path}, {topic.name} falls silent for {ages.max():.1f} s amid the actions.",
            "Leave that bag out, or that topic, through senses.cameras or data.state.",
        )


def _topic(bag: Bag, name: str, kinds: Sequence[str] = ()) -> Topic:
    valid = {each.name: each for each in (bag.of_kind(*kinds) if kinds else bag.topics.values())}
    if (topic := valid.get("/" + name.strip("/"))) is None:
        fix = suggest(name, valid) if valid else f"It needs one of {', '.join(kinds)}."
        raise InputError(f"{bag.path} has no topic {name} of a type that can be used.", fix)
    return topic


def _signals(bag: Bag, names: Sequence[str]) -> dict[str, _Signal]:
    """Joints of one name in two topics, as of two arms, are told apart by their topics."""
    read = {name: _signals_of(bag, _topic(bag, name, signals.KINDS)) for name in names}
    counts = Counter(name for each in read.values() for name in each)
    return {
        f"{topic.strip('/')}.{name}" if counts[name] > 1 else name: signal
        for topic, each in read.items()
        for name, signal in each.items()
    }


def _signals_of(bag: Bag, topic: Topic) -> dict[str, _Signal]:
    found, lasts = dict[str, _Signal](), _VELOCITY_LASTS if "Twist" in topic.kind else np.inf
    for row, message in bag.whole(topic):
        for delay, values in signals.numbers_in(message, topic.name):
            for name, value in values.items():
                found.setdefault(name, _Signal([], [], lasts)).add(
                    topic.received[row], delay, value
                )
    if not found:
        raise InputError(f"{topic.name} holds no numbers in {bag.path}.", "Name another topic.")
    return found


def _frame(bag: Bag, topic: Topic, time: float, camera: str) -> Frame:
    row = int(np.where(topic.received <= time + 1e-6, topic.received, -np.inf).argmax())
    if isinstance(color := PictureMessage(bag, topic, row).color(), Dropped):
        raise InputError(f"{bag.path} has a damaged picture.", color.message)
    return Frame.from_color(float(topic.received[row]), color, camera)
