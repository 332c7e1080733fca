"""The arm's work in recorded episodes, as demonstrations."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array, vector
from robomem.logs.episodes.episode import Event, RecordedEpisode
from robomem.policy import gripper
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import GRIPPER_ACTIONS, Embodiment
from robomem.policy.formats.common import stamp_of
from robomem.policy.target import Target
from robomem.robot import Observation

_FEWEST = 4  # steps


@dataclass
class _Stretch:
    """`steps` are observations, and `actions` what was commanded for the moment after each."""

    episode: RecordedEpisode
    instruction: str = ""
    target: Target | None = None
    steps: list[Event] = field(default_factory=list)
    actions: list[Array] = field(default_factory=list)
    chunk: tuple[float, float, Array] | None = None

    def hear(self, event: Event) -> None:
        facts = event.facts
        if event.kind == "observation":
            self.steps = self.steps if self.chunk else []
            self.steps.append(event)
            self.actions = [*self.actions, self._planned()] if self.chunk else []
        elif event.kind == "command" and self.steps:
            plan = gripper.to_actions(np.array(facts["base_from_gripper"]), facts["openings"])
            self.chunk = self.steps[-1].facts["time"], facts["period"], plan
            self.actions[-1:] = [self._planned()]

    def _planned(self) -> Array:
        assert self.chunk
        sent, period, plan = self.chunk
        return np.asarray(
            plan[min(round((self.steps[-1].facts["time"] - sent) / period), len(plan) - 1)]
        )


class Recorded:
    """Each use of the action head that ended well is one. In an episode without any, so is each
    unbroken run of chunks, such as a person's through `record`."""

    unused = ()

    def __init__(self, episodes: list[RecordedEpisode]) -> None:
        self._stretches = [stretch for episode in episodes for stretch in _stretches(episode)]
        if not self._stretches:
            raise InputError(
                f"{episodes[0].path} holds no work of the arm that ended well.",
                "Record an instruction that picks or places, or name a topic in data.action_topic.",
            )
        first = self._stretches[0]
        seen, times = first.steps[0].facts, [step.facts["time"] for step in first.steps]
        self.embodiment = Embodiment(
            robot=first.episode.robot["name"],
            rate=round(1 / float(np.median(np.diff(times))), 1),
            cameras=tuple(seen["frames"]),
            depth=all(f["has_depth"] and f["world_from_camera"] for f in seen["frames"].values()),
            joints=tuple(seen["joints"]),
            actions=GRIPPER_ACTIONS,
            units=dict.fromkeys(GRIPPER_ACTIONS, "1")
            | dict.fromkeys(("x", "y", "z", "gripper_opening"), "m"),
        )

    def __len__(self) -> int:
        return len(self._stretches)

    def stamp(self, index: int) -> str:
        stretch = self._stretches[index]
        return f"{stamp_of([stretch.episode.path])} {stretch.steps[0].place}"

    def load(self, index: int, cameras: tuple[str, ...]) -> Demonstration:
        stretch = self._stretches[index]

        def observations() -> Iterator[Observation]:
            return (stretch.episode.observation(step, cameras) for step in stretch.steps)

        name = f"{stretch.episode.path} from {stretch.steps[0].time:.1f}"
        actions = np.array(stretch.actions)
        return Demonstration(name, observations, actions, stretch.instruction, 0, stretch.target)


def _stretches(episode: RecordedEpisode) -> list[_Stretch]:
    skills, runs, current, any_skill = list[_Stretch](), list[_Stretch](), _Stretch(episode), False
    with episode.sound():
        for event in episode.events():
            facts = event.facts
            if event.kind == "skill" and "outcome" in facts:
                skills += [current] * (facts["outcome"] == "done")
                current = _Stretch(episode)
            elif event.kind == "skill":
                box, any_skill = facts["target"], True
                target = box and Target(vector(box["position"]), vector(box["size"]))
                current = _Stretch(episode, facts["instruction"], target)
            elif event.kind == "stream" or facts.get("command", "FollowChunk") != "FollowChunk":
                runs.append(current)
                current = _Stretch(episode)
            else:
                current.hear(event)
    return [
        each for each in (skills if any_skill else [*runs, current]) if len(each.actions) >= _FEWEST
    ]
