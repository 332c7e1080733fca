"""The loop that joins a robot, perception, the memory and the planner."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, get_args

from robomem.config import Config
from robomem.config_text import validated
from robomem.detection import Detection
from robomem.errors import InputError, RobotError, suggest
from robomem.frame import Frame
from robomem.geometry import direction
from robomem.instructing import Instructor
from robomem.journal import Journal
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory, When
from robomem.memory.visits import latest_time
from robomem.models import VLM
from robomem.observing import Observer
from robomem.perception.gate import Attention
from robomem.perception.perceiver import Perceiver
from robomem.planning.language import Context, Query
from robomem.planning.listener import Listener
from robomem.planning.planner import Planner, Trip
from robomem.planning.recall import Answer
from robomem.planning.sites import RoomPriors
from robomem.planning.tasks import Plan
from robomem.planning.tasks.proposals import TaskPlanner
from robomem.planning.tasks.report import Report
from robomem.planning.value import Rule, load_rule
from robomem.robot import Navigate, Observation, Resumable, Robot, note
from robomem.skills.motion import DrivingConfig, Pilot
from robomem.skills.patrol import Patrol, PatrolConfig, Patrolled
from robomem.skills.search import Search
from robomem.skills.watching import watch
from robomem.skills.zones import Zone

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
        listener: Follows the frames, the beliefs and the steps, as a `Viewer` does.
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
        listener: Listener | None = None,
        up: str | Sequence[float] | None = None,
    ) -> None:
        self.memory, self.robot, self._listener = memory, robot, listener
        self._config = Config(**dict(memory.config))
        if self._config.perception == "oracle" and perceiver is None:
            raise InputError(
                "Oracle perception needs a simulator's truth, which an agent never reads.",
                "Leave `perception` at 'real', but for `robomem eval`.",
            )
        self._rule = rule or load_rule(self._config.questions)
        self._journal = Journal(
            robot, memory, perceiver=perceiver, planner=planner, vlm=vlm, policy=policy, rule=rule
        )
        self._vlm = partial(self._journal.vlm, lambda: vlm or memory.models.vlm)
        self._sees = vlm is not None or self._config.models.endpoint.sees
        self._instructor = Instructor(memory, robot, self._config, rule, planner, self._vlm, policy)
        upward = robot.up if robot else None if up is None else direction(up)
        name = robot.name if robot else None
        self._observer = Observer(memory, self._config, name, upward, perceiver)
        self._context = Context()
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
        self._journal.show(frame)
        take_in = partial(self._observer.take_in, frame, detections, attention)
        facts = {"detections": detections is not None, "bare": isinstance(frame, Frame)}
        self._journal.call("observe", take_in, attention=attention, **facts)
        if self._listener:
            for each in [frame] if isinstance(frame, Frame) else frame.mappable:
                self._listener.saw(each)

    def watch(
        self, seconds: float | None = None, *, until: Callable[[], bool] | None = None
    ) -> None:
        """Remember what the robot sees, and move nothing. However it ends, the memory is whole.

        Args:
            seconds: On the robot's clock. None is for ever, or until Ctrl-C.
            until: Is asked before each observation whether to end.
        """
        try:
            watch(self._the_robot(), self.observe, seconds, until)
        finally:
            self.finish()

    def finish(self) -> None:
        """Draw the conclusions that wait for a pause in the frames, such as where the rooms are."""
        self._journal.call("finish", self._finish)

    def patrol(
        self,
        *,
        waypoints: Sequence[Sequence[float]] | None = None,
        keep_out: Sequence[Sequence[Sequence[float]]] = (),
        max_seconds: float | None = None,
        return_to_start: bool | None = None,
        on_step: Callable[[str], None] | None = None,
    ) -> Patrolled:
        """Look round at each waypoint, or else explore all the floor. See docs/patrols.md.

        An argument that is None is taken from the settings under `patrol`.

        Args:
            keep_out: Polygons for this patrol, besides those of `driving.keep_out`.
            on_step: Hears each of the result's `steps` as it is taken.
        """
        names, values = (
            ("waypoints", "max_seconds", "return_to_start"),
            (waypoints, max_seconds, return_to_start),
        )
        given = {n: value for n, value in zip(names, values, strict=True) if value is not None}
        config = validated(PatrolConfig, dict(self._config.patrol) | given)
        zones = validated(DrivingConfig, {"keep_out": keep_out}).keep_out

        def patrol() -> Patrolled:
            patrolled = self._patrol(zones).run(config, self._steps(on_step))
            self._finish()
            return patrolled

        return self._journal.call(
            "patrol", patrol, keep_out=zones, **config.model_dump(include={*given})
        )

    def ask(self, question: str, now: When = None) -> Answer:
        """Answer a question about the past, the present or what is likely. See docs/questions.md.

        A robot goes to look if that is worth the way. With `now`, the memory answers as of then.
        So it does as of now, if the robot cannot drive.
        """
        config, robot = self._config.questions, self.robot if now is None else None
        look = self._go_and_look if robot and Navigate in robot.capabilities else None
        planner = Planner(self.memory, config, self._rule, self._vlm, self._sees, look)
        clock = robot.now if robot else lambda: now

        def ask() -> Answer:
            self._say(question)
            answer, self._context = planner.ask(question, clock, self._context)
            self._say(answer.answer)
            return answer

        return self._journal.call("ask", ask, question=question, now=now)

    def plan(self, instruction: str) -> Plan:
        """An instruction's goals and steps, after the checks that `do` makes. Nothing moves."""
        plan = partial(self._instructor.plan, instruction)
        return self._journal.call("plan", lambda: plan()[0], instruction=instruction)

    def do(self, instruction: str, *, on_step: Callable[[str], None] | None = None) -> Report:
        """Carry out an instruction, and say what was and was not done. See docs/instructions.md.

        One that is unclear or impossible raises an error before anything moves.

        Args:
            on_step: Hears each of the report's `steps`.
        """

        def do() -> Report:
            if self.robot:
                self._the_driver()
            holding, tell = self._observer.holding, self._steps(on_step)
            self._say(instruction)
            report = self._instructor.carry_out(
                instruction, self._patrol, holding, tell, self._listener
            )
            self._finish()
            self._say(report.summary)
            self._context = Context()
            return report

        return self._journal.call("do", do, instruction=instruction)

    def _go_and_look(self, query: Query, priors: RoomPriors) -> Trip:
        config, patrol = self._config.questions, self._patrol()
        search = Search(self.memory, patrol, config, self._rule, listener=self._listener)
        trip = search.run(query, priors)
        self._finish()
        return trip

    def _steps(self, on_step: Callable[[str], None] | None) -> Callable[[str], None]:
        def hear(step: str) -> None:
            note(self.robot, "step", text=step)
            self._say(step)
            if on_step:
                on_step(step)

        return hear

    def _say(self, text: str) -> None:
        if self._listener:
            time = self.robot.now() if self.robot else latest_time(self.memory.store) or 0
            self._listener.said(time, text)

    def _the_robot(self) -> Robot:
        if self.robot is None:
            raise InputError("This agent has no robot.", "Use Agent(memory, connect('home')).")
        return self.robot

    def _the_driver(self) -> Robot:
        if Navigate not in (robot := self._the_robot()).capabilities:
            raise RobotError(
                f"The robot '{robot.name}' cannot drive: it takes no Navigate commands.",
                "If it has a base, give --allow-motion. Until then it only watches and answers.",
            )
        return robot

    def _patrol(self, keep_out: tuple[Zone, ...] = ()) -> Patrol:
        config, robot = self._config, self._the_driver()
        driving = config.driving.model_copy(update={"keep_out": config.driving.keep_out + keep_out})
        pilot = Pilot(robot, self._map, driving, config.occupancy, self._observer.feel)
        pilot.recall(Keyframes(self.memory.store, pilot.level_from_world))
        return Patrol(pilot, config.sights)

    def _map(self, frame: Frame, /, *, attention: Attention) -> None:
        note(self.robot, "used", time=frame.time, camera=frame.camera, attention=attention)
        self._observer.map(frame, attention=attention)
        if self._listener:
            self._listener.saw(frame)

    def _finish(self) -> None:
        note(self.robot, "finish")
        self._observer.finish()
