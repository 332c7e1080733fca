"""A robot that another thread can take out of the agent's hands."""

from robomem.errors import RobotError
from robomem.robot import Action, Command, Observation, Robot, Wrapped


class Halted(RobotError):
    def __init__(self) -> None:
        super().__init__("The robot was told to stop.", "Send the request again to go on.")


class Haltable(Wrapped):
    """From `halt` to `release`, the robot stands, and each use of it raises Halted."""

    def __init__(self, robot: Robot) -> None:
        super().__init__(robot)
        self._halted = False
        self._action: Action | None = None

    def halt(self) -> None:
        self._halted = True
        self._cancel()

    def release(self) -> None:
        self._cancel()
        self._halted = False

    def observe(self) -> Observation:
        self.check()
        seen = super().observe()
        self.check()
        return seen

    def send(self, command: Command, *, timeout: float) -> Action:
        self.check()
        self._action = super().send(command, timeout=timeout)
        self.check()  # a halt that came meanwhile has cancelled only the command before
        return self._action

    def check(self) -> None:
        if self._halted:
            self._cancel()
            raise Halted

    def _cancel(self) -> None:
        if self._action:
            self._action.cancel()
