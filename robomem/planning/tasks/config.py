"""The settings of carrying out instructions."""

from pydantic import Field, model_validator

from robomem.settings import Settings


class ArmConfig(Settings):
    """The defaults are the built-in robot's. Lengths are in metres."""

    reach: tuple[float, float] = (0.46, 0.76)
    """Along the floor, from the base's centre to what it picks or places."""
    verb_reach: tuple[float, float] = (0.6, 0.95)
    """The same, for what it opens, switches or treats. The far end leaves a door room to swing."""
    heights: tuple[float, float] = (0.2, 1.1)
    """Above the floor, of the surfaces that it can work on."""
    pick_verb_reach: tuple[float, float] = (0.5, 1.3)
    """In place of `reach`, for a robot that picks and places by verbs of its own."""
    pick_verb_heights: tuple[float, float] = (-0.1, 2.0)
    """In place of `heights`, for such a robot."""
    opening: float = Field(0.1, gt=0)
    """Between its open fingers."""
    wrist: float = Field(0.125, ge=0)
    """How much farther out a level gripper is carried than one that points down."""
    carry_heights: tuple[float, float] = (0.55, 1.0)
    """For a gripper that points down, which is over the base; and for a level one, which is not."""
    seconds: float = Field(15, gt=0)
    """That the action head gets for one try."""

    @model_validator(mode="after")
    def _ranges_rise(self) -> "ArmConfig":
        for name in ("reach", "verb_reach", "heights", "pick_verb_reach", "pick_verb_heights"):
            low, high = getattr(self, name)
            if not low < high or (low < 0 and "reach" in name):
                raise ValueError(f"{name} must be a least and a greater most")
        return self

    def for_verbs(self) -> "ArmConfig":
        limits = {"reach": self.pick_verb_reach, "heights": self.pick_verb_heights}
        return self.model_copy(update=limits)


class TaskConfig(Settings):
    planner: str | None = None
    """A TaskPlanner of your own in place of the grammar, as `module:Class`."""
    worth: float = Field(3000, ge=0)
    """Metres of driving that finding a thing is worth. An instruction implies that it is there."""
    tries: int = Field(4, ge=1, le=20)
    """Of one skill, for one thing."""
    sure: float = Field(0.4, ge=0, le=1)
    """How well an object must fit its phrase, for a goal to be reported as met."""
    critic: bool = True
    """False checks nothing before or after a step, and never plans anew."""
    experience: bool = True
    """False neither keeps nor uses any."""
    short_term: bool = True
    """False keeps no thing in mind from one goal, question or instruction to the next."""
    arm: ArmConfig = ArmConfig()
