"""The loop that joins a robot, perception, the memory and the planner."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, get_args

from robomem.config import Config
from robomem.detection import Detection
from robomem.errors import InputError, suggest
from robomem.frame import Frame
from robomem.geometry import direction
from robomem.instructing import Instructor
from robomem.logs.thinning import Need, Shot, Thinner
from robomem.mapper import Mapper
from robomem.memory.holding import Holding
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory, When
from robomem.memory.passing import pass_over
from robomem.memory.visits import Visit, latest_time
from robomem.models import VLM
from robomem.perception.body import without_body
from robomem.perception.gate import Attention
from robomem.perception.perceiver import Perceiver
from robomem.perception.view import posed_depth
from robomem.planning.language import Context, Query
from robomem.planning.planner import Planner, Trip
from robomem.planning.recall import Answer
from robomem.planning.sites import RoomPriors
from robomem.planning.tasks import Plan
from robomem.planning.tasks.proposals import TaskPlanner
from robomem.planning.tasks.report import Report
from robomem.planning.value import Rule, load_rule
from robomem.robot import Observation, Resumable, Robot
from robomem.skills.motion import Pilot
from robomem.skills.patrol import Patrol, Patrolled
from robomem.skills.search import Search

if TYPE_CHECKING:
    from robomem.policy.policy import Policy


class Agent:
    """Remembers what it is shown and answers questions. With a robot, it also looks and acts.

    Args:
        up: Which way is up, such as "+z", for frames of your own in a new memory.
        perceiver: Replaces the built-in detector and depth clusters.
        planner: Replaces the grammar, in turning an instruction into goals.
        vlm: Replaces the one that the settings name.
        policy: Replaces the action head that the settings name.
        rule: Replaces the value of information, in deciding when to look and when to answer.
    """

    def __init__(
        self,
        memory: Memory,
        robot: Robot | None = None,
        *,
        perceiver: Perceiver | None = None,
        planner: TaskPlanner | None = None,
        vlm: VLM | None = None,
        policy: "Policy | None" = None,
        rule: Rule | None = None,
        up: str | Sequence[float] | None = None,
    ) -> None:
        self.memory, self.robot = memory, robot
        self._config = Config(**dict(memory.config))
        self._perceiver, self._vlm = perceiver, vlm
        if self._config.perception == "oracle" and perceiver is None:
            raise InputError(
                "Oracle perception needs a simulator's truth, which an agent never reads.",
                "Leave `perception` at 'real', but for `robomem eval questions`.",
            )
        self._rule = rule or load_rule(self._config.questions)
        self._instructor = Instructor(memory, robot, self._config, rule, planner, vlm, policy)
        self._up = robot.up if robot else None if up is None else direction(up)
        self._mapper: Mapper | None = None
        self._visit: Visit | None = None
        self._thinners = defaultdict[object, Thinner](lambda: Thinner(self._config.thinning))
        self._context = Context()
        self._holding = Holding(memory, robot.name if robot else "", self._config.holding)
        if isinstance(robot, Resumable) and (latest := latest_time(memory.store)):
            robot.resume(latest)

    def observe(
        self,
        frame: Frame | Observation,
        detections: Sequence[Detection] | None = None,
        *,
        attention: Attention = "normal",
    ) -> None:
        """Fold a frame into memory, or all that a robot senses at one moment.

        Of an observation, the frames with depth and a pose are used, without the robot's own body.
        Of a video, a few frames a second are used, and the others only counted.

        Args:
            detections: Take the perceiver's place. For an observation, in its first such frame.
                A frame that has any is always used.
            attention: "normal" runs the models if the frame is surprising, "close" always, and
                "glance" only on a visit's first frame: its depth just checks what is known.
        """
        if attention not in (known := get_args(Attention)):
            raise InputError(f"There is no attention '{attention}'.", suggest(attention, known))
        try:
            self._take_in(frame, detections, attention)
        except BaseException:
            self._thinners.clear()  # or the same frame, given again, would count as used
            raise

    def patrol(
        self, *, max_seconds: float | None = None, on_step: Callable[[str], None] | None = None
    ) -> Patrolled:
        """Explore all the floor that can be reached, and look closely at every top.

        Args:
            max_seconds: On the robot's clock.
            on_step: Hears each of the result's `steps` as it is taken.
        """
        patrolled = self._patrol().run(max_seconds, on_step)
        self._finish()
        return patrolled

    def ask(self, question: str, now: When = None) -> Answer:
        """Answer a question about the past, the present or what is likely. See docs/questions.md.

        A robot goes to look if that is worth the way. With `now`, the memory answers as of then.
        """
        config, robot = self._config.questions, self.robot if now is None else None
        look = self._go_and_look if robot else None
        planner = Planner(self.memory, config, self._rule, self._vlm, look)
        clock = robot.now if robot else lambda: now
        answer, self._context = planner.ask(question, clock, self._context)
        return answer

    def plan(self, instruction: str) -> Plan:
        """An instruction's goals and steps, after the checks that `do` makes. Nothing moves."""
        return self._instructor.plan(instruction)[0]

    def do(self, instruction: str, *, on_step: Callable[[str], None] | None = None) -> Report:
        """Carry out an instruction, and say what was and was not done. See docs/instructions.md.

        One that is unclear or impossible raises an error before anything moves.

        Args:
            on_step: Hears each of the report's `steps`.
        """
        report = self._instructor.carry_out(instruction, self._patrol, self._holding, on_step)
        self._finish()
        self._context = Context()
        return report

    def _go_and_look(self, query: Query, priors: RoomPriors) -> Trip:
        search = Search(self.memory, self._patrol(), self._config.questions, self._rule)
        trip = search.run(query, priors)
        self._finish()
        return trip

    def _take_in(
        self,
        frame: Frame | Observation,
        detections: Sequence[Detection] | None,
        attention: Attention,
    ) -> None:
        frames = frame.mappable if isinstance(frame, Observation) else [frame]
        needs = [self._need(each, attention) for each in frames]
        if detections or attention == "close":
            needs = [Need.PICTURE] * len(frames)
        if isinstance(frame, Observation):
            if any(need is not Need.NONE for need in needs):
                frames = self._feel(frame).mappable
            else:
                self._holding.feel(frame)
        for each, need in zip(frames, needs, strict=True):
            if need is Need.NONE and self._visit:
                pass_over(self.memory.store, self._visit, [each.time])
            else:
                sparing = need is not Need.PICTURE and attention == "normal"
                self._map(each, detections, attention="sparing" if sparing else attention)
            detections = None if detections is None else []

    def _need(self, frame: Frame, attention: Attention) -> Need:
        thinner = self._thinners[frame.camera, attention == "glance"]  # a glance uses up no turn
        need = thinner.judge(Shot(frame.time, posed_depth(frame)[1]))
        spared = need is Need.SPARE and self._mapper and self._mapper.can_spare(frame)
        return Need.NONE if spared else need

    def _patrol(self) -> Patrol:
        if self.robot is None:
            raise InputError("This agent has no robot.", "Use Agent(memory, connect('home')).")
        config = self._config
        pilot = Pilot(self.robot, self._map, config.driving, config.occupancy, self._feel)
        pilot.recall(Keyframes(self.memory.store, pilot.level_from_world))
        return Patrol(pilot, config.sights)

    def _map(
        self, frame: Frame, detections: Sequence[Detection] | None = None, *, attention: Attention
    ) -> None:
        self._mapper_for(frame).observe(frame, detections, attention)
        self._holding.recognise(frame.time)

    def _feel(self, observation: Observation) -> Observation:
        filtered = without_body(observation, self._config.body)
        self._holding.feel(observation)
        return filtered

    def _finish(self) -> None:
        if self._mapper:
            self._mapper.finish()

    def _mapper_for(self, frame: Frame) -> Mapper:
        if self._mapper is None or self._mapper.models is not self.memory.models:  # embedded anew
            up = self._up or self.memory.up
            if up is None:
                raise InputError(
                    "This memory does not know yet which way is up.",
                    'Give it once, as in Agent(memory, up="+z").',
                )
            self._visit = Visit(self.robot.name if self.robot else frame.camera, "", frame.time)
            self._mapper = Mapper(self.memory, self._visit, up, self._perceiver)
        return self._mapper
