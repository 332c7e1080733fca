"""The options of AI2-THOR."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, model_validator

from robomem_sim.engines.settings import EngineSettings


class ThorSettings(EngineSettings):
    scene: str | Annotated[tuple[str, ...], Field(min_length=1)] = "FloorPlan1"
    """An iTHOR scene's name. Of several, the seed picks one."""
    house: Path | None = None
    """A ProcTHOR file in place of that: .json, or .jsonl with a house a line; either may be .gz."""
    house_index: int | None = Field(default=None, ge=0)
    """Which house of that file. By default the seed picks one."""
    fov: float = Field(default=60, ge=20, le=120)
    """Degrees from the top of the picture to its bottom."""
    force: bool = False
    """THOR's `forceAction` for verbs: it lifts the rules on visibility and on what goes where."""
    executable: Path | None = None
    """A Unity build of your own. Otherwise ai2thor downloads its build once."""
    x_display: str | None = None
    """Such as ":0". By default, $DISPLAY."""
    cloud_rendering: bool = False
    """Render with Vulkan on an NVIDIA GPU, with no display."""
    gpu_device: int | None = Field(default=None, ge=0)
    """For `cloud_rendering`."""
    quality: Literal["Very Low", "Low", "Medium", "High", "Very High", "Ultra"] = "Ultra"
    timeout: float = Field(default=100, gt=0, le=86400)
    """Seconds that a living Unity may take over one action."""
    start_timeout: float = Field(default=300, gt=0, le=86400)
    """The same for its start, without the download."""

    @model_validator(mode="after")
    def _one_place(self) -> "ThorSettings":
        if self.house and "scene" in self.model_fields_set:
            raise ValueError("give either scene or house")
        if self.house_index is not None and not self.house:
            raise ValueError("house_index needs a house file")
        return self
