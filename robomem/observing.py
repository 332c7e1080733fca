"""From a robot's observations to the memory: which frames are needed, less the robot's own body."""

from collections import defaultdict
from collections.abc import Sequence

from robomem.config import Config
from robomem.detection import Detection
from robomem.errors import InputError
from robomem.frame import Frame
from robomem.geometry import Vector
from robomem.logs.thinning import Need, Shot, Thinner
from robomem.mapper import Mapper
from robomem.memory.holding import Holding
from robomem.memory.memory import Memory
from robomem.memory.passing import pass_over
from robomem.memory.visits import Visit
from robomem.perception.body import without_body
from robomem.perception.gate import Attention
from robomem.perception.perceiver import Perceiver
from robomem.perception.view import posed_depth
from robomem.robot import Observation


class Observer:
    """One visit. `robot` is its name; without one, the visit is the first camera's."""

    def __init__(
        self,
        memory: Memory,
        config: Config,
        robot: str | None,
        up: Vector | None,
        perceiver: Perceiver | None = None,
    ) -> None:
        self._memory, self._config, self._robot = memory, config, robot
        self._up, self._perceiver = up, perceiver
        self.holding = Holding(memory, robot or "", config.holding)
        self._mapper: Mapper | None = None
        self._visit: Visit | None = None
        self._thinners = defaultdict[object, Thinner](lambda: Thinner(config.thinning))

    def take_in(
        self,
        frame: Frame | Observation,
        detections: Sequence[Detection] | None,
        attention: Attention,
    ) -> None:
        """As `Agent.observe` describes it."""
        try:
            self._take_in(frame, detections, attention)
        except BaseException:
            self._thinners.clear()  # or the same frame, given again, would count as used
            raise

    def feel(self, observation: Observation) -> Observation:
        """Follow the gripper, and give the observation without the robot's own body."""
        filtered = without_body(observation, self._config.body)
        self.holding.feel(observation)
        return filtered

    def map(
        self, frame: Frame, detections: Sequence[Detection] | None = None, *, attention: Attention
    ) -> None:
        self._mapper_for(frame).observe(frame, detections, attention)
        self.holding.recognise(frame.time)

    def finish(self) -> None:
        if self._mapper:
            self._mapper.finish()

    def begin(self, time: float, camera: str) -> Visit:
        """The visit, which starts at this frame unless it has begun."""
        if self._visit is None:
            self._visit = Visit(self._robot or camera, "", time)
        return self._visit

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
                frames = self.feel(frame).mappable
            else:
                self.holding.feel(frame)
        for each, need in zip(frames, needs, strict=True):
            if need is Need.NONE and self._visit:
                pass_over(self._memory.store, self._visit, [each.time])
            else:
                sparing = need is not Need.PICTURE and attention == "normal"
                self.map(each, detections, attention="sparing" if sparing else attention)
            detections = None if detections is None else []

    def _need(self, frame: Frame, attention: Attention) -> Need:
        thinner = self._thinners[frame.camera, attention == "glance"]  # a glance uses up no turn
        need = thinner.judge(Shot(frame.time, posed_depth(frame)[1]))
        spared = need is Need.SPARE and self._mapper and self._mapper.can_spare(frame)
        return Need.NONE if spared else need

    def _mapper_for(self, frame: Frame) -> Mapper:
        if self._mapper and self._mapper.models is not self._memory.models:  # embedded anew
            self._mapper = self._visit = None
        if self._mapper is None:
            if (up := self._up or self._memory.up) is None:
                raise InputError(
                    "This memory does not know yet which way is up.",
                    'Give it once, as in Agent(memory, up="+z").',
                )
            visit = self.begin(frame.time, frame.camera)
            self._mapper = Mapper(self._memory, visit, up, self._perceiver)
        return self._mapper
