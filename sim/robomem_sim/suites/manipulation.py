"""The action head on the home's robot: two skills, three tasks of memory, and a blind reach."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from robomem.agent import Agent
from robomem.errors import InputError
from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Share
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.policy.target import Target
from robomem_sim.home.robot import HomeRobot
from robomem_sim.home.tasks import DELAY_S, PUZZLES, TASKS, playing, servo
from robomem_sim.home.tasks.trial import NoRoom, Trial
from robomem_sim.home.tasks.workshop import Workshop

LATE = 3  # times the longest delay in training
_SURVEY_PX = 640, 480
_LARGEST_M = 0.35  # of a thing that a gripper might take
# The instruction says that the thing is there, so one glimpse and the least likeness will do.
_CREDULOUS = {"search": {"min_score": 1e-6}, "tracks": {"min_evidence": 0.0}}
_TRIALS = {task: (task, DELAY_S) for task in TASKS} | {
    f"{task}_late": (task, LATE * DELAY_S) for task in PUZZLES
}
_PUZZLING = {"trials": [name for name, (task, _) in _TRIALS.items() if task in PUZZLES]}


class Manipulation(Suite):
    """A seed is a home, in which each task is tried once."""

    metrics = (
        Share("pick", "things that were taken, on or in furniture"),
        Share("place", "things that were set down upright where the memory had them"),
        Share("memory", "the three tasks of memory together"),
        Share("memory_late", f"the same, after {LATE} times the longest delay in training"),
        Share("reach", "things that were taken although they began out of view"),
        *(Share(name) for name in _TRIALS if name not in ("pick", "place", "reach")),
    )
    variants = (
        Variant(OURS),
        Variant(
            "no_memory", "no banks and no scene tokens", {"policy": "home_no_memory"}, _PUZZLING
        ),
        Variant("fifo", "full banks drop their oldest entry", {"policy": "home_fifo"}, _PUZZLING),
        Variant("no_scene", "ours, given no record", options={"blind": True, "trials": ["reach"]}),
        Variant("expert", "the demonstrator", {"perception": "oracle"}, {"scripted": True}, True),
    )
    episodes = 50

    def run(self, episode: Episode) -> Mapping[str, Any]:
        options = episode.variant.options
        robot = episode.connect(step=servo.PERIOD_S)
        if not isinstance(robot, HomeRobot):
            raise InputError("The tasks are set up in the built-in home.", "Leave out --robot.")
        shop, policy = Workshop(robot), None if options.get("scripted") else episode.policy("home")
        recalls = not options.get("blind") and (policy is None or policy.takes_target)
        scores: dict[str, tuple[int, int]] = {}
        for name in options.get("trials", _TRIALS):
            task, delay = _TRIALS[name]
            rng = np.random.default_rng([episode.seed, zlib.crc32(task.encode())])
            try:
                trial = TASKS[task](shop, rng, delay)
            except NoRoom:
                continue
            robot.world.sensor_noise = rng
            record = _record(episode, robot, shop, trial, name) if recalls else None
            began = robot.now()
            if policy:
                policy.reset(episode.seed)
                success = playing.by_policy(robot, trial, policy, record)
            else:
                success = playing.by_expert(robot, trial, record)
            scores[name] = int(success), 1
            took = round(robot.now() - began - trial.watched * servo.PERIOD_S, 1)
            episode.details.setdefault(name, {}).update(trial.about, success=success, seconds=took)
        for late in ("", "_late"):
            parts = [scores.get(task + late, (0, 0)) for task in PUZZLES]
            scores[f"memory{late}"] = sum(won for won, _ in parts), sum(of for _, of in parts)
        return {metric.name: scores.get(metric.name) for metric in self.metrics}


def _record(
    episode: Episode, robot: HomeRobot, shop: Workshop, trial: Trial, name: str
) -> Target | None:
    """What a new scene memory finds under the subject's name, after a look or two at its place."""
    if trial.subject is None or trial.survey is None:
        return None
    trial.begin()
    truth = playing.true_record(robot, trial.subject)
    if episode.config.perception == "oracle":
        return truth
    base = episode.base_config
    sections = {key: getattr(base, key).model_copy(update=own) for key, own in _CREDULOUS.items()}
    config = base.model_copy(update={"policy": None, **sections})
    memory = episode.open_memory(name, config)
    agent, (scene, postures) = Agent(memory, up=robot.up), trial.survey
    robot.set_cameras(("head",), *_SURVEY_PX)
    for posture in postures:
        shop.begin(scene, posture)
        agent.observe(robot.observe(), attention="close")
    found = _likeliest(memory, trial.subject.label)
    off = np.subtract(found.position, truth.position).round(3).tolist() if found else None
    episode.details[name] = {"record_error": off}
    return Target.of(found) if found else None


def _likeliest(memory: Memory, label: str) -> Object | None:
    """The best small match; or else the small thing whose name is least sure."""
    things = [t for t in memory.objects() if memory.vocabulary[t.label].role == "thing"]
    ranked = [*memory.find(label), *sorted(things, key=lambda thing: thing.confidence)]
    return next((thing for thing in ranked if max(thing.size) < _LARGEST_M), None)
