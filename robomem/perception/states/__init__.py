"""Reading a thing's state from one view: whether it is open, or on."""

from dataclasses import replace
from typing import Literal

from scipy.special import expit

from robomem.geometry import Array
from robomem.models import VLM, Models
from robomem.perception.states.leaves import LeafConfig, container_is_open, door_is_open
from robomem.perception.states.lights import LightConfig, lamp_is_on, screen_is_on
from robomem.perception.states.sight import Sight, Verdict
from robomem.perception.view import View
from robomem.perception.vocabulary import Device
from robomem.settings import Settings

MARGIN = 0.25  # of a crop, so that it holds an open door
VLM_QUALITY = 0.3  # a poorer view is not worth seconds of a model's time
_QUESTIONS: dict[Device, tuple[str, str]] = {
    "container": ("Is a door or a drawer of the {} open?", "Is the {} completely closed?"),
    "door": ("Is the {} open?", "Is the {} closed?"),
    "lamp": ("Is the {} switched on?", "Is the {} switched off?"),
    "screen": ("Is the {} switched on?", "Is the {} switched off?"),
}


class JudgeConfig(Settings):
    judge: Literal["auto", "vlm", "none"] = "auto"
    """auto: by shape and light, with no model. vlm: by asking `models.vlm`. none: no states."""
    leaves: LeafConfig = LeafConfig()
    lights: LightConfig = LightConfig()


def judge(
    view: View, points: Array, label: str, device: Device, models: Models, config: JudgeConfig
) -> Verdict | None:
    """The state of the thing whose surface was seen at `points`; None if the view is too poor."""
    if device == "container":
        verdict = container_is_open(view, points, config.leaves)
    elif device == "door":
        verdict = door_is_open(view, points)
    else:
        verdict = (lamp_is_on if device == "lamp" else screen_is_on)(view, points, config.lights)
    if config.judge != "vlm":
        return verdict
    if verdict is None or verdict.quality < VLM_QUALITY:
        return None
    crop = Sight(view, points).around(MARGIN)
    return replace(verdict, probability=_ask(models.vlm, crop, label, device))


def _ask(vlm: VLM, crop: Array, label: str, device: Device) -> float:
    """A small model leans to "Yes". Asking the opposite too takes that out."""
    (yes, no), (opposite_yes, opposite_no) = (
        vlm.score(f"{question.format(label)} Answer Yes or No.", ("Yes", "No"), [crop])
        for question in _QUESTIONS[device]
    )
    return float(expit((yes - no) - (opposite_yes - opposite_no)).clip(0.02, 0.98))
