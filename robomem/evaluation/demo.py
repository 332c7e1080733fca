"""The demo: a few days in a home, a question about the past, one that needs a look, and a fetch.

The truth chooses what is asked and marks the answers. The robot never sees it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from robomem.agent import Agent
from robomem.config import Config
from robomem.connection import connect
from robomem.errors import InputError
from robomem.evaluation.film import Filmed
from robomem.logs.episodes.recorder import record
from robomem.memory.memory import Memory
from robomem.planning.listener import Listener
from robomem.planning.recall import Answer, listed
from robomem.planning.tasks.report import Report
from robomem.robot import Robot
from robomem.showing.exports import export
from robomem.times import to_datetime
from robomem.world import SimulatedRobot, TrueObject, World

_TOLERANCE = 0.25  # metres between an answer and the truth
_WORTH = 2000.0  # metres: this robot checks even what it saw minutes ago
_NAP, _DAY = 600.0, 86400.0  # seconds
_HANDY = 0.1  # metres across a thing that is asked for, at most
_TOPS = 0.35, 0.95  # metres above the floor, of the surfaces that are named


@dataclass(frozen=True)
class Asked:
    """`error` is the metres from the answer's object to the truth; None if it has none."""

    question: str
    answer: Answer
    error: float | None

    @property
    def right(self) -> bool:
        return self.error is not None and self.error <= _TOLERANCE


@dataclass(frozen=True)
class Fetched:
    """`done`: whether the thing truly stands where it was to go."""

    instruction: str
    report: Report
    done: bool


@dataclass(frozen=True)
class DemoResult:
    """`success`: both answers are within 0.25 m of the truth, and the fetch is done."""

    success: bool
    memory: Path
    map: Path
    page: Path
    film: Path
    past: Asked
    present: Asked
    fetch: Fetched | None
    perception: str = "real"


def run_demo(
    folder: Path,
    seed: int,
    config: Config,
    tell: Callable[[str], None],
    episode: Path | None = None,
    listen: Callable[[Memory], AbstractContextManager[Listener | None]] = lambda _: nullcontext(),
) -> DemoResult:
    """Play the story through `tell`, and leave its memory, map, page and film in `folder`.

    It is recorded into `episode`, if that is given.
    """
    if "worth" not in config.questions.model_fields_set:
        questions = config.questions.model_copy(update={"worth": _WORTH})
        config = config.model_copy(update={"questions": questions})
    with ExitStack() as opened:
        home = opened.enter_context(connect("home", seed=seed, rooms=1))
        assert isinstance(home, SimulatedRobot)
        filmed = Filmed(home)
        robot = opened.enter_context(record(filmed, episode)) if episode else filmed
        memory = opened.enter_context(Memory(_unused(folder), config))
        listener = opened.enter_context(listen(memory))
        story = _Story(memory, robot, filmed, home.world, tell, listener)
        past, present, fetch = story.past(), story.present(), story.fetch()
        picture, page = (export(memory, memory.path.with_suffix(end)) for end in (".png", ".html"))
        filmed.save(film := memory.path.with_suffix(".gif"))
        success = past.right and present.right and fetch is not None and fetch.done
        return DemoResult(success, memory.path, picture, page, film, past, present, fetch)


class _Story:
    def __init__(
        self,
        memory: Memory,
        robot: Robot,
        film: Filmed,
        world: World,
        tell: Callable[[str], None],
        listener: Listener | None,
    ) -> None:
        self._memory, self._robot, self._film = memory, robot, film
        self._world, self._tell, self._listener = world, tell, listener

    def past(self) -> Asked:
        first_day = to_datetime(self._robot.now(), self._memory.timezone)
        self._show("A robot wakes in a room that it has never seen, and looks round.", 8)
        self._agent().patrol()
        self._tell(f"It has found {listed(self._memory.objects())}.")
        before, moved = self._sleep_until_a_move(_DAY)
        self._show(
            f"By the next day, somebody has moved the {moved.label}. It goes round again.", 4
        )
        self._agent().patrol()
        question = f"Where was the {moved.label} on {first_day:%A}?"
        return self._ask(question, before)

    def present(self) -> Asked:
        _, moved = self._sleep_until_a_move(_NAP)
        self._show(f"While it sleeps, somebody moves the {moved.label}.", 1)
        return self._ask(f"Where is the {moved.label}?", moved)

    def fetch(self) -> Fetched | None:
        agent = self._agent()
        for thing, top in self._errands():
            instruction = f"Take the {thing.label} to the {top.label}."
            with suppress(InputError):
                if len(agent.plan(instruction).objects) == 2:
                    break
        else:
            self._tell("There is nothing here that it could be asked to fetch.")
            return None
        self._show(f"You:   {instruction}", 1)
        report = agent.do(instruction, on_step=lambda step: self._show(f"Robot: {step}", 22))
        self._show(f"Robot: {report.summary}", 1)
        now = next(each for each in self._world.truth() if each.id == thing.id)
        self._tell(f"{'Right' if now.on == top.id else 'Wrong'}: it really is {self._place(now)}.")
        return Fetched(instruction, report, now.on == top.id)

    def _ask(self, question: str, truth: TrueObject) -> Asked:
        self._show(f"You:   {question}", 6)
        answer = self._agent().ask(question)
        for sentence in answer.steps:
            self._tell(f"Robot: {sentence}")
        self._show(f"Robot: {answer.answer}", 1)
        off = math.dist(answer.objects[0].position, truth.position) if answer.value else None
        asked = Asked(question, answer, off and round(off, 3))
        away = "" if off is None else f", {off * 100:.0f} cm from there"
        self._tell(
            f"{'Right' if asked.right else 'Wrong'}: the truth is {self._place(truth)}{away}."
        )
        return asked

    def _sleep_until_a_move(self, at_least: float) -> tuple[TrueObject, TrueObject]:
        """A thing without a twin that has gone from one top to another: as it was, and as it is."""
        world = self._world
        before = {thing.id: thing for thing in world.truth() if thing.small and thing.on}
        world.pass_time(at_least)
        while True:  # the residents have daily routines
            for thing in _without_twins(world.truth()):
                if thing.on and before.get(thing.id, thing).on != thing.on:
                    return before[thing.id], thing
            world.pass_time(_NAP)

    def _errands(self) -> Iterator[tuple[TrueObject, TrueObject]]:
        """A handy thing and another table, the smallest thing and the largest table first."""
        things, covers = _without_twins(self._world.truth()), self._memory.vocabulary.covers
        tables = [t for t in things if not t.small and covers("table", t.label)]
        tables = [t for t in tables if _TOPS[0] < t.size[2] < _TOPS[1]]
        for thing in sorted(things, key=lambda t: max(t.size)):
            handy = thing.small and thing.on and min(thing.size[:2]) < _HANDY
            if handy and _TOPS[0] < thing.position[2] - thing.size[2] / 2 < _TOPS[1]:
                others = (table for table in tables if table.id != thing.on)
                yield from (
                    (thing, t) for t in sorted(others, key=lambda t: -math.prod(t.size[:2]))
                )

    def _place(self, thing: TrueObject) -> str:
        labels = {each.id: each.label for each in self._world.truth()}
        return f"on the {labels[thing.on]}" if thing.on else "on no furniture"

    def _agent(self) -> Agent:
        """A new one each time, as after a restart: all that it knows is in the file."""
        return Agent(self._memory, self._robot, listener=self._listener)

    def _show(self, text: str, pictures: int) -> None:
        self._tell(text)
        self._film.caption(" ".join(text.split()), pictures)


def _without_twins(things: list[TrueObject]) -> list[TrueObject]:
    labels = Counter(thing.label for thing in things)
    return [thing for thing in things if labels[thing.label] == 1]


def _unused(folder: Path) -> Path:
    """A name that no earlier run has taken: nothing of the user's is overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file.", "Give --out a folder.")
    taken = {path.stem for path in folder.glob("memory*")}
    names = ("memory", *(f"memory-{number}" for number in range(2, len(taken) + 2)))
    return folder / f"{next(name for name in names if name not in taken)}.db"
