"""After a week of patrols the robot is asked about the home, and may go to look."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from robomem.agent import Agent
from robomem.evaluation.episode import Episode
from robomem.evaluation.oracle import true_outlines
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem.perception.vocabulary import load_vocabulary
from robomem.planning.language import parse
from robomem.planning.recall.answer import Answer
from robomem.planning.recall.pictures import subject
from robomem.planning.recall.scene import Scene
from robomem.planning.value import Rule
from robomem.skills.motion import Pilot
from robomem.skills.patrol import Patrol
from robomem.world import SimulatedRobot
from robomem_sim.clock import DAY_S, HOUR_S
from robomem_sim.home.world import HomeWorld
from robomem_sim.suites import appearance
from robomem_sim.suites.quiz import Question, Quiz
from robomem_sim.suites.quiz_rules import LastSeen, Threshold
from robomem_sim.suites.quiz_scores import METRICS, Mark, Ways, mark, score
from robomem_sim.suites.quiz_truth import Moment, Truths
from robomem_sim.suites.remembering import remember
from robomem_sim.suites.seeing import agent_config, perceiver_of
from robomem_sim.suites.week import Week

_ASKING = 10.0, 22.0  # hours, on the day after the last patrol
_TOMORROW = 8, 11, 14, 16, 20, 22


class Questions(Suite):
    episodes = 5
    metrics = METRICS
    variants = (
        Variant(OURS),
        Variant("oracle", "true outlines and labels", {"perception": "oracle"}),
        Variant(
            "no_vlm", "nothing is asked of the VLM", {"questions.use_vlm": False}, ablation=True
        ),
        Variant(
            "no_memory", "explores until it sees the thing, and answers by that", ablation=True
        ),
        Variant("last_seen", "goes to the last place, then nearest first", ablation=True),
        Variant("threshold", "stops at a tuned confidence", options={"level": 0.8}, ablation=True),
        Variant(
            "exhaustive",
            "no early stop, and up to 25 pictures",
            {"questions.pictures": 25},
            {"level": 2.0},
            ablation=True,
        ),
    )

    def run(self, episode: Episode) -> Mapping[str, Any]:
        exam = Exam(episode)
        if episode.variant.name == "no_memory":
            answers = exam.respondent.without_memory(exam.questions)
        else:
            file, rule = remember(episode, exam.week), _rule_of(episode.variant)
            answers = [exam.respondent.with_memory(file, q.text, rule) for q in exam.questions]
        episode.details["questions"] = marks = exam.marks(answers)
        return score(marks)


def _rule_of(variant: Variant) -> Rule | None:
    if variant.name == "last_seen":
        return LastSeen()
    return Threshold(**variant.options) if variant.options else None


class Exam:
    """One home's questions, who answers them, and their marking."""

    def __init__(self, episode: Episode) -> None:
        self.week, robot = Week(episode), episode.connect()
        start = robot.observe().world_from_base
        assert start is not None, "a simulator knows where it is"
        self._ways = Ways(robot.world, start[:2, 3], self.week.metres)
        self._vocabulary = load_vocabulary(episode.config.vocabulary)
        truths = find_truths(episode, self.week, robot)
        self.questions = list(Quiz(truths, self._vocabulary).questions())
        self.respondent = Respondent(episode, robot, truths.now.time)

    def marks(self, answers: Sequence[Answer]) -> list[Mark]:
        pairs = zip(self.questions, answers, strict=True)
        return [mark(*pair, self._ways, self._vocabulary) for pair in pairs]


def find_truths(episode: Episode, week: Week, robot: SimulatedRobot) -> Truths:
    rng, world = np.random.default_rng([episode.seed, 6]), robot.world
    today = week.days[-1].start // DAY_S * DAY_S + DAY_S
    moments = []
    for hour in (rng.uniform(*_ASKING), *(24 + hour for hour in _TOMORROW)):
        world.pass_time(today + hour * HOUR_S - robot.now())
        moments.append(Moment.of(today + hour * HOUR_S, world.truth()))
    cast = world.scene.cast if isinstance(world, HomeWorld) else ()
    colors, materials = (
        {thing.id: name for thing in cast if (name := describe(thing.model))}
        for describe in (appearance.color_of, appearance.material_of)
    )
    patrols = [Moment.of(day.start, day.truth) for day in week.days]
    return Truths(patrols, moments[0], moments[1:], colors, materials, rng)


class Respondent:
    """Each question finds the same memory, and the robot at its start."""

    def __init__(self, episode: Episode, robot: SimulatedRobot, now: float) -> None:
        self._episode, self._robot, self._now = episode, robot, now
        self._config = agent_config(episode)
        self._perceiver = perceiver_of(episode, lambda: true_outlines(robot))

    def with_memory(self, file: bytes, question: str, rule: Rule | None) -> Answer:
        (self._episode.scratch / "asked.db").write_bytes(file)
        self._restart()
        with self._episode.open_memory("asked", self._config) as memory:
            agent = Agent(memory, self._robot, perceiver=self._perceiver, rule=rule)
            return agent.ask(question)

    def without_memory(self, questions: Sequence[Question]) -> list[Answer]:
        """Exploring goes the same way whatever is asked, so one patrol serves every question."""
        self._restart()
        memory, config = self._episode.open_memory("today", self._config), self._config
        agent = Agent(memory, perceiver=self._perceiver, up=self._robot.up)
        pilot = Pilot(self._robot, agent.observe, config.driving, config.occupancy)
        answers = [Answer("I guess not.", 0 if "many" in q.text else False, 0.5) for q in questions]
        waiting = {i: question.today for i, question in enumerate(questions) if question.today}
        for done in _explore(Patrol(pilot, config.sights)):
            with memory.store.transaction():
                memory.conclusions().update_rooms()
            scene = Scene(memory, self._robot.now())
            for i, text in list(waiting.items()):
                if done or _can_tell(scene, text):
                    answers[i] = replace(agent.ask(waiting.pop(i)), distance=pilot.distance)
        return answers

    def _restart(self) -> None:
        if self._robot.now() != self._now:
            self._robot.world.reset(self._episode.seed)
            self._robot.world.pass_time(self._now - self._robot.now())
            self._now = self._robot.now()


def _explore(patrol: Patrol) -> Iterator[bool]:
    """False after each stop, and True at the end."""
    for _ in patrol.stops():
        list(patrol.looks())
        yield False
    yield True


def _can_tell(scene: Scene, question: str) -> bool:
    query = parse(question)
    if query is None or query.kind == "count":
        return query is None
    if query.kind == "visual":
        return subject(scene, query.text) is not None
    if scene.obstacle(query.thing):
        return False
    things = scene.subjects(query.thing.bare if query.kind == "exists" else query.thing)
    return any(thing.state or query.kind != "state" for thing in things)
