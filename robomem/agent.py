"""The loop that joins a robot, perception, the memory and the planner."""

from collections.abc import Sequence
from dataclasses import replace

from robomem.config import Config
from robomem.detection import Detection
from robomem.errors import InputError
from robomem.frame import Frame
from robomem.geometry import direction
from robomem.mapper import Mapper
from robomem.memory.memory import Memory, When
from robomem.memory.visits import Visit, latest_time
from robomem.perception.perceiver import Perceiver
from robomem.planning.answers import NOT_UNDERSTOOD, Answer, Recall
from robomem.planning.language import parse
from robomem.robot import Observation, Resumable, Robot
from robomem.skills.motion import Pilot
from robomem.skills.search import Search


class Agent:
    """Remembers what it is shown and answers questions. With a robot, it also goes to look.

    Args:
        up: Which way is up, such as "+z", for frames of your own in a new memory.
        perceiver: Replaces the built-in detector and depth clusters.
    """

    def __init__(
        self,
        memory: Memory,
        robot: Robot | None = None,
        *,
        perceiver: Perceiver | None = None,
        up: str | Sequence[float] | None = None,
    ) -> None:
        self.memory, self.robot = memory, robot
        self._config = Config(**dict(memory.config))
        self._perceiver = perceiver
        self._up = robot.up if robot else None if up is None else direction(up)
        self._mapper: Mapper | None = None
        if isinstance(robot, Resumable) and (latest := latest_time(memory.store)):
            robot.resume(latest)

    def observe(self, frame: Frame, detections: Sequence[Detection] | None = None) -> None:
        """Fold one frame into memory. `detections`, if given, take the perceiver's place."""
        self._mapper_for(frame).observe(frame, detections)

    def look_round(self) -> None:
        """Map what can be seen from here, and look closely at each piece of furniture."""
        self._search().look_round()

    def ask(self, question: str, now: When = None) -> Answer:
        """Answer where, how many, is there, or what is on.

        With a robot, "where" is checked by looking. With `now`, the memory answers as of then.
        """
        query = parse(question)
        if query is None:
            return NOT_UNDERSTOOD
        if self.robot is None or now is not None or query.kind != "where":
            return Recall(self.memory, now).answer(query)
        search = self._search()
        reason = search.locate(query)
        return replace(
            Recall(self.memory).answer(query), stopped_because=reason, steps=search.steps
        )

    def _search(self) -> Search:
        if self.robot is None:
            raise InputError("This agent has no robot.", "Use Agent(memory, connect('home')).")
        pilot = Pilot(self.robot, self._remember, self._config.looking.timeout)
        return Search(self.memory, pilot, self._config.looking, self._config.floor)

    def _remember(self, observation: Observation, closely: bool) -> None:
        for frame in observation.frames.values():
            if frame.depth is not None and frame.world_from_camera is not None:
                self._mapper_for(frame).observe(frame, closely=closely)

    def _mapper_for(self, frame: Frame) -> Mapper:
        if self._mapper is None:
            up = self._up or self.memory.up
            if up is None:
                raise InputError(
                    "This memory does not know yet which way is up.",
                    'Give it once, as in Agent(memory, up="+z"). '
                    "robomem.logs.estimate_up(frames) can estimate it.",
                )
            visit = Visit(self.robot.name if self.robot else frame.camera, "", frame.time)
            self._mapper = Mapper(self.memory, visit, up, self._perceiver)
        return self._mapper
