"""Whether a log is usable, and if not, why."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from robomem.frame import Intrinsics
from robomem.geometry import Vector
from robomem.logs.contents import Dropped
from robomem.logs.lenses import Size
from robomem.logs.log import Log
from robomem.logs.opening import open_log
from robomem.logs.options import LogOptions
from robomem.logs.problems import Findings, Problem, Unusable

_DECODED = 100  # frames of a log that is short enough to be decoded whole


@dataclass
class Inspection:
    """
    Attributes:
        usable: Whether `replay` takes it, with the same options. If not, the rest stays empty.
        frames: Its entries, less those that are known to be `dropped`, which counts by reason.
        problems: The fatal ones first. A usable log may have others.
        notes: What was estimated or assumed.
        paired, decoded: How many entries had their stamps and poses checked, and their pictures.
        choices: The topics and frames that are read, by the option that overrides each.
        size, intrinsics: Of the colour pictures as they are stored.
    """

    usable: bool = False
    frames: int = 0
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)
    paired: int = 0
    decoded: int = 0
    layout: str | None = None
    choices: dict[str, str] = field(default_factory=dict)
    duration: float | None = None
    size: Size | None = None
    intrinsics: Intrinsics | None = None
    depth_scale: float | None = None
    up: Vector | None = None


def inspect(log: str | os.PathLike[str], *, thorough: bool = False, **options: Any) -> Inspection:
    """Check a folder or a bag as `replay` does before it starts. Loads no model.

    Args:
        thorough: Read all of a large bag, and decode every frame.
        options: Those of `replay` that say how the log is read, such as `depth_scale`.
    """
    given, findings = LogOptions(**options), Findings()
    try:
        report = _of_usable(open_log(Path(log), given, findings, quick=not thorough), thorough)
    except Unusable as refusal:
        report = Inspection(problems=[*refusal.problems])
    report.problems += [each for each in findings.entries if isinstance(each, Problem)]
    report.notes += [each for each in findings.entries if isinstance(each, str)]
    return report


def _of_usable(log: Log, thorough: bool) -> Inspection:
    contents, calibration = log.contents, log.calibration
    decodes = thorough or len(log) <= _DECODED
    counts, first = Counter[str](), dict[str, str]()
    for item in log.frames() if decodes else contents.entries:
        if isinstance(item, Dropped):
            counts[item.reason] += 1
            first.setdefault(item.reason, item.message)
    problems = [
        Problem(reason, f"{count} of {len(log)} frames are dropped. The first: {first[reason]}")
        for reason, count in counts.most_common()
    ]
    return Inspection(
        usable=True,
        frames=len(log) + contents.unread - counts.total(),
        problems=problems,
        notes=[*log.time_notes],
        dropped=dict(counts),
        paired=len(log),
        decoded=len(log) if decodes else calibration.sampled,
        layout=log.layout,
        choices=contents.choices,
        duration=round(log.end - log.start, 3),
        size=calibration.rig.color_size,
        intrinsics=calibration.rig.color.intrinsics,
        depth_scale=calibration.scale,
        up=log.up,
    )
