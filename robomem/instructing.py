"""An instruction's way from words to a report: read, checked, and carried out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from robomem.config import Config
from robomem.errors import InputError
from robomem.memory.holding import Holding
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.memory.visits import latest_time
from robomem.models import VLM, Models
from robomem.perception.vocabulary import Vocabulary, load_vocabulary
from robomem.planning.dialogue import Chat
from robomem.planning.listener import Listener
from robomem.planning.planner import room_priors
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks import checks
from robomem.planning.tasks.advice import Adviser
from robomem.planning.tasks.plan import Plan, checked_plan
from robomem.planning.tasks.proposals import ModelPlanner, TaskPlanner, proposed
from robomem.planning.tasks.reading import read
from robomem.planning.tasks.referents import Referents
from robomem.planning.tasks.report import Report
from robomem.planning.value import Rule, load_rule
from robomem.robot import Robot, verbs_of
from robomem.settings import make_part
from robomem.skills.arms import Arm, LearnedArm, VerbArm
from robomem.skills.errands import Errands
from robomem.skills.finding import Finder
from robomem.skills.handling import Hands
from robomem.skills.patrol import Patrol

if TYPE_CHECKING:
    from robomem.policy.policy import Policy


class Instructor:
    """`rule`, `planner` and `policy` replace those that the settings name. `vlm` loads it."""

    def __init__(
        self,
        memory: Memory,
        robot: Robot | None,
        config: Config,
        rule: Rule | None,
        planner: TaskPlanner | None,
        vlm: Callable[[], VLM],
        policy: "Policy | None",
    ) -> None:
        self._memory, self._robot, self._config, self._rule = memory, robot, config, rule
        self._given_planner, self._vlm, self._given_policy = planner, vlm, policy
        self._adviser = Adviser(memory, config.tasks.experience)

    def plan(self, instruction: str) -> tuple[Plan, Referents]:
        if not isinstance(instruction, str):
            raise InputError(f"{instruction!r} is not an instruction.", "Give it as text.")
        memory, robot, config = self._memory, self._robot, self._config.tasks
        scene = Scene(memory, robot.now() if robot else latest_time(memory.store) or 0)
        plan = _plan(instruction, self._planner, memory.vocabulary, robot, scene.present)
        name = robot.name if robot else None
        referents = Referents(instruction, name, self._adviser, config.short_term)
        pinches = robot is not None and "pick" not in verbs_of(robot)
        meant = checks.check_phrases(plan, scene, referents, config, pinches)
        return replace(plan, objects=meant), referents

    def carry_out(
        self,
        instruction: str,
        wake: Callable[[], Patrol],
        holding: Holding,
        on_step: Callable[[str], None] | None,
        listener: Listener | None,
    ) -> Report:
        """`wake` gives the robot's eyes and wheels, once the instruction has passed its checks."""
        plan, referents = self.plan(instruction)
        memory, config, patrol = self._memory, self._config.tasks, wake()
        arm: Arm | None = None
        if "pick" in verbs_of(patrol.pilot.robot):
            arm = VerbArm(patrol.pilot, holding)
        elif any(step.skill == "pick" for step in plan.steps):
            arm = LearnedArm(patrol.pilot, holding, self._policy, memory.store, config.arm)
        questions = self._config.questions.model_copy(update={"worth": config.worth})
        priors = partial(room_priors, memory, questions, self._vlm)
        rule = self._rule or load_rule(questions)
        finder = Finder(memory, patrol, referents, questions, rule, priors, config.sure, listener)
        hands = Hands(memory, patrol, arm, self._adviser, config)
        parts = finder, hands, holding, referents, self._adviser
        return Errands(memory, patrol.pilot, *parts, config).run(plan, on_step)

    @cached_property
    def _planner(self) -> TaskPlanner | None:
        return self._given_planner or _planner_of(self._config, self._vlm)

    @cached_property
    def _policy(self) -> "Policy":
        from robomem.policy.policy import Policy

        folder, device = self._config.policy or "home", self._config.models.device
        return self._given_policy or Policy.load(folder, device=device)


def plan_without_memory(instruction: str, config: Config, robot: Robot | None) -> Plan:
    planner = _planner_of(config, lambda: Models(config.models).vlm)
    return _plan(instruction, planner, load_vocabulary(config.vocabulary), robot, None)


def _plan(
    instruction: str,
    planner: TaskPlanner | None,
    vocabulary: Vocabulary,
    robot: Robot | None,
    things: Sequence[Object] | None,
) -> Plan:
    """`things` is None without a memory, and so without anything that "it" could mean."""
    if planner:
        goals = proposed(planner, instruction, things or ())
    else:
        goals = read(instruction, vocabulary, in_conversation=things is not None)
    plan = checked_plan(goals, vocabulary)
    if robot:
        checks.check_robot(plan, robot)
    return plan


def _planner_of(config: Config, vlm: Callable[[], VLM]) -> TaskPlanner | None:
    """None stands for the grammar."""
    if config.tasks.planner:
        named: TaskPlanner = make_part(config.tasks.planner, TaskPlanner)
        return named
    asks = config.questions.use_vlm and config.models.endpoint.plans
    return ModelPlanner(model) if asks and isinstance(model := vlm(), Chat) else None
