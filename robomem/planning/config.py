"""The settings of answering questions. Costs and worths are in metres of driving."""

from typing import Annotated

from pydantic import Field

from robomem.settings import Settings

Chance = Annotated[float, Field(gt=0, lt=1)]


class QuestionConfig(Settings):
    worth: float = Field(150, ge=0)
    """What a right answer is worth. The higher, the more is looked at before answering."""
    depth: int = Field(3, ge=1, le=4)
    """How many actions ahead are weighed."""
    rule: str | None = None
    """A Rule of your own in place of the value of information, as `module:Class`."""
    look_cost: float = Field(1.0, ge=0)
    """Of stopping for a close look."""
    picture_cost: float = Field(8.0, ge=0)
    """Of showing the VLM one stored picture."""
    pictures: int = Field(6, ge=1, le=100)
    """The most that it is shown for one question."""
    use_vlm: bool = True
    """False never loads the VLM: what needs it is not known."""
    found_in_place: Chance = 0.83
    """The chance of finding a thing that is in the very spot that is looked at."""
    found_on_top: Chance = 0.64
    """The same, for one that is somewhere on the top that is looked at."""
    vlm_hits: Chance = 0.85
    """The chance that the VLM says yes to a picture when that is right."""
    vlm_false_alarms: Chance = 0.09
    """The chance that it does when that is wrong."""
    doubt: Chance = 0.03
    """The least chance that a remembered place is wrong."""
