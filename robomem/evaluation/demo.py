"""The demo: a robot learns a room, something is moved behind its back, and it is asked where."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from robomem.agent import Agent
from robomem.config import Config
from robomem.connection import connect
from robomem.drawing import draw_map
from robomem.errors import InputError
from robomem.memory.memory import Memory
from robomem.planning.recall import Answer, listed
from robomem.world import SimulatedRobot, TrueObject

_TOLERANCE = 0.25  # metres between the answer and the truth
_WORTH = 2000.0  # metres: this robot checks even what it saw minutes ago
_NAP = 600.0  # seconds


@dataclass(frozen=True)
class DemoResult:
    """`success`: the robot went to look, and its answer is within 0.25 m of the truth."""

    success: bool
    memory: Path
    map: Path
    question: str
    answer: Answer
    error: float | None
    perception: str = "real"


def run_demo(folder: Path, seed: int, config: Config, tell: Callable[[str], None]) -> DemoResult:
    """Play the story through `tell`, and leave its memory and map in `folder`."""
    if "worth" not in config.questions.model_fields_set:
        questions = config.questions.model_copy(update={"worth": _WORTH})
        config = config.model_copy(update={"questions": questions})
    with connect("home", seed=seed, rooms=1) as robot, Memory(_unused(folder), config) as memory:
        assert isinstance(robot, SimulatedRobot)
        tell("A robot wakes in a room that it has never seen, and looks round.")
        Agent(memory, robot).patrol()
        tell(f"It has found {listed(memory.objects())}.")

        moved = _sleep_until_a_move(robot)
        tell(f"While it sleeps, somebody moves the {moved.label}.")

        question = f"Where is the {moved.label}?"
        tell(f"You:   {question}")
        answer = Agent(memory, robot).ask(question)
        for sentence in (*answer.steps, answer.answer):
            tell(f"Robot: {sentence}")

        error = _error(answer, moved)
        success = error is not None and error <= _TOLERANCE
        off = "" if error is None else f", {error * 100:.0f} cm from there"
        support = next(thing.label for thing in robot.world.truth() if thing.id == moved.on)
        tell(f"{'Right' if success else 'Wrong'}: it really is on the {support}{off}.")
        picture = memory.path.with_suffix(".png")
        draw_map(memory, picture)
        return DemoResult(success, memory.path, picture, question, answer, error)


def _sleep_until_a_move(robot: SimulatedRobot) -> TrueObject:
    """The first thing without a twin that a resident takes from one top to another."""
    tops = {thing.id: thing.on for thing in robot.world.truth() if thing.small and thing.on}
    while True:  # the residents have daily routines
        robot.world.pass_time(_NAP)
        things = robot.world.truth()
        labels = Counter(thing.label for thing in things)
        for thing in things:
            if labels[thing.label] == 1 and thing.on and tops.get(thing.id, thing.on) != thing.on:
                return thing


def _error(answer: Answer, truth: TrueObject) -> float | None:
    if answer.value is None:
        return None
    return round(math.dist(answer.objects[0].position, truth.position), 3)


def _unused(folder: Path) -> Path:
    """A name that no earlier run has taken: nothing of the user's is overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file.", "Give --out a folder.")
    taken = {path.stem for path in folder.glob("memory*")}
    names = ("memory", *(f"memory-{number}" for number in range(2, len(taken) + 2)))
    return folder / f"{next(name for name in names if name not in taken)}.db"
