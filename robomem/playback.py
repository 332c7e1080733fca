"""Replaying logs into a memory."""

import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timezone
from pathlib import Path
from typing import Any, TypeAlias

from robomem import aligning
from robomem.errors import InputError
from robomem.frame import Frame
from robomem.geometry import Array
from robomem.logs import Log, LogOptions, open_log
from robomem.logs.episodes.episode import Episode
from robomem.logs.prefetch import Stretch, prefetched, stretches
from robomem.logs.readings import Reading
from robomem.logs.thinning import Need, needs
from robomem.looking import Looker
from robomem.mapper import Mapper
from robomem.memory import visits
from robomem.memory.memory import Memory, When
from robomem.memory.passing import pass_over
from robomem.memory.store import Store
from robomem.perception.view import posed_depth
from robomem.remapping import remap
from robomem.times import parse_time, to_datetime

Source: TypeAlias = str | os.PathLike[str]
OnProgress: TypeAlias = Callable[[str, int, int], None]
"""Called with a log's name, how many of its entries are done, and how many it has."""

_BETWEEN_LOGS = 3600.0  # seconds, for logs that do not say when they were recorded


@dataclass
class Replayed:
    """What the logs have given the memory, counting what an interrupted replay had stored.

    Attributes:
        frames: How many were usable or, in a video, not needed; `dropped` counts the others.
        objects: How many the memory now holds.
        aligned: The 4x4 `world_from_log` of each log that was registered to the map, by name.
        seconds: Wall time, all but the loading of models.
    """

    frames: int = 0
    keyframes: int = 0
    objects: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    aligned: dict[str, list[list[float]]] = field(default_factory=dict)
    seconds: float = 0.0


def replay(
    logs: Source | Sequence[Source],
    memory: Memory,
    *,
    start: When = None,
    align: bool = False,
    on_progress: OnProgress = lambda name, done, total: None,
    on_warning: Callable[[str], None] = lambda warning: None,
    **reading: Any,
) -> Replayed:
    """Fold one log, or several in order, into a memory. Replaying a log again resumes it.

    Args:
        start: The time of the first frame. Further logs keep their distance from it.
        align: Register each log to the stored map, for poses whose origin has moved.
        on_warning: Hears each warning as it arises; the result lists them too.
        reading: How the logs are read, named as the command's flags are: `intrinsics`,
            `depth_scale`, `up`, `fps`, `color_topic` and the others of docs/logs.md.
    """
    began = time.perf_counter()
    options = LogOptions(
        start=None if start is None else parse_time(start, memory.timezone), **reading
    )
    report = Replayed()

    def warn(warning: str) -> None:
        report.warnings.append(warning)
        on_warning(warning)

    visiting = memory.store.visiting  # a live agent may be in mid-visit
    sources = [logs] if isinstance(logs, str | os.PathLike) else logs
    for log in _open_all(sources, options, memory.store, as_logs=align or bool(options.given)):
        try:
            if isinstance(log, Episode):
                began += _remap(log, memory, report, on_progress, warn)
            else:
                began += _play(log, memory, align, bool(options.fps), report, on_progress, warn)
        finally:
            (memory.store.begin_visit if visiting else memory.store.end_visit)()
    report.objects = len(memory.objects())
    report.seconds = round(time.perf_counter() - began, 2)
    return report


def _open_all(
    sources: Sequence[Source], options: LogOptions, store: Store, as_logs: bool
) -> list[Log | Episode]:
    """Open every log before any is played, so that a mistake in the last costs no time.

    With `as_logs`, a recorded episode is read like any other bag.
    """
    logs: list[Log] = []
    opened: list[Log | Episode] = []
    shift, latest = 0.0, visits.latest_time(store)
    for path in (os.fspath(source) for source in sources):
        if not as_logs and (episode := Episode.at(Path(path).expanduser())):
            opened.append(episode)
            continue
        log = open_log(path, options.model_copy(update={"start": None}) if logs else options)
        start = log.start
        if not logs and options.start is not None:
            if log.first_stamp is not None:
                shift = start - log.first_stamp
        elif log.stamped:
            start += shift
        elif options.start is not None:
            start = logs[-1].end + _BETWEEN_LOGS
        elif (known := visits.first_start(store, log.content)) is not None:
            start = known
        elif latest is not None:
            start = latest + _BETWEEN_LOGS
        if start != log.start:
            log.shift(start)
            if not log.stamped and options.start is None:
                when = to_datetime(start, timezone.utc).isoformat(timespec="minutes")
                note = f"{log.name} has no stamps, so it is put at {when}. Set that with --start."
                log.findings.note(note)
        logs.append(log)
        opened.append(log)
        latest = max(latest or 0, log.end)
    return opened


def _remap(
    episode: Episode,
    memory: Memory,
    report: Replayed,
    on_progress: OnProgress,
    warn: Callable[[str], None],
) -> float:
    """As `_play`, for a recorded episode."""
    began, name, frames = time.perf_counter(), episode.path.name, report.frames
    Looker(memory, None).load_models()
    loading, resumed = time.perf_counter() - began, False
    for visit, known in remap(episode, memory, lambda done: on_progress(name, done, len(episode))):
        _add(report, visits.progress(memory.store, visit))
        resumed |= known
    if report.frames == frames:
        fix = " ".join(episode.findings.messages) or "Record a robot that looks at something."
        raise InputError(f"{name} holds no frame that its agent used.", fix)
    for warning in episode.findings.messages:
        warn(warning)
    if resumed:
        warn(f"{name} is already in this memory, whole or in part. Only the rest was added.")
    return loading


def _add(report: Replayed, stored: visits.Progress) -> None:
    report.frames += stored.frames
    report.keyframes += stored.keyframes
    report.dropped = dict(Counter(report.dropped) + Counter(stored.dropped))


def _calibration(log: Log) -> str:
    """What its intrinsics, depth scale, frame rate and the reading of its poses make of a log."""
    frame = next((item for item in log.frames() if isinstance(item, Frame)), None)
    lens = [*vars(frame.intrinsics).values(), posed_depth(frame)[0].max()] if frame else []
    numbers = " ".join(f"{value:.4g}" for value in (*lens, log.end - log.start))
    reading = log.calibration.reading
    return numbers if reading == Reading() else f"{numbers} {reading}"


def _play(
    log: Log,
    memory: Memory,
    align: bool,
    has_rate: bool,
    report: Replayed,
    on_progress: OnProgress,
    warn: Callable[[str], None],
) -> float:
    """Play what is left of a log, add it to the report, and return the seconds spent loading."""
    visit = visits.Visit("log", log.content, log.start, _calibration(log))
    done = visits.progress(memory.store, visit).entries
    if done and visits.calibration(memory.store, visit) != visit.calibration:
        raise InputError(
            f"{log.name} is in {memory.path} with other intrinsics, depth scale, rate or axes.",
            "To correct those, replay it into a new --memory file.",
        )
    for warning in log.warnings:
        warn(warning)
    if done:
        state = "is already in this memory" if done >= len(log) else f"resumes after frame {done}"
        warn(f"{log.name} {state}. As a new visit it needs another --start.")
    world_from_log = visits.alignment(memory.store, visit)
    if world_from_log is None and not done:
        world_from_log = aligning.place(log, visit, memory, align)
        if world_from_log is not None:
            visits.align(memory.store, visit, world_from_log)
    up = log.up
    if world_from_log is not None:
        report.aligned[log.name], up = world_from_log.tolist(), memory.up or up
    loading, examples = 0.0, dict[str, str]()
    if done < len(log):
        began = time.perf_counter()
        mapper = Mapper(memory, visit, up)
        mapper.load_models()
        loading = time.perf_counter() - began
        needed = needs(log.shots(), memory.config.thinning, timed=log.stamped or has_rate)
        with prefetched(stretches(log, needed, done)) as coming:
            for stretch in coming:
                with memory.store.transaction():  # a log that is all stored is never played again
                    _take_in(stretch, mapper, memory.store, visit, world_from_log)
                    if stretch.end == len(log):
                        mapper.finish()
                for item in stretch.dropped:
                    examples.setdefault(item.reason, item.message)
                on_progress(log.name, stretch.end, len(log))
    stored = visits.progress(memory.store, visit)
    if not stored.frames:
        if "forgotten" in stored.dropped:
            examples["forgotten"] = "Its time was forgotten in this memory. Give another --start."
        raise InputError(f"{log.name} has no usable frame.", " ".join(examples.values()))
    _add(report, stored)
    for reason, message in examples.items():
        warn(f"Frames skipped as {reason}: {stored.dropped[reason]}. The first: {message}")
    return loading


def _take_in(
    stretch: Stretch,
    mapper: Mapper,
    store: Store,
    visit: visits.Visit,
    world_from_log: Array | None,
) -> None:
    pass_over(store, visit, stretch.passed)
    for item in stretch.dropped:
        visits.count_dropped(store, visit, item.reason)
    if frame := stretch.frame:
        if world_from_log is not None:
            frame = replace(frame, world_from_camera=world_from_log @ posed_depth(frame)[1])
        if stretch.need is Need.SPARE and mapper.can_spare(frame):
            pass_over(store, visit, [frame.time])
        else:
            mapper.observe(frame, attention="normal" if stretch.need is Need.PICTURE else "sparing")
