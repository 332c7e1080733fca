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
from robomem.logs.episodes.episode import RecordedEpisode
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
    player = _Player(memory, on_progress, on_warning)
    visiting = memory.store.visiting  # a live agent may be in mid-visit
    sources = [logs] if isinstance(logs, str | os.PathLike) else logs
    for log in _open_all(sources, options, memory.store, as_logs=align or bool(options.given)):
        try:
            if isinstance(log, RecordedEpisode):
                player.remap(log)
            else:
                player.play(log, align=align, timed=log.stamped or bool(options.fps))
        finally:
            (memory.store.begin_visit if visiting else memory.store.end_visit)()
    seconds = round(time.perf_counter() - began - player.loading, 2)
    return replace(player.report, objects=len(memory.objects()), seconds=seconds)


def _open_all(
    sources: Sequence[Source], options: LogOptions, store: Store, as_logs: bool
) -> list[Log | RecordedEpisode]:
    """Open every log before any is played, so that a mistake in the last costs no time.

    With `as_logs`, a recorded episode is read like any other bag.
    """
    logs: list[Log] = []
    opened: list[Log | RecordedEpisode] = []
    shift, latest = 0.0, visits.latest_time(store)
    for path in (os.fspath(source) for source in sources):
        if not as_logs and (episode := RecordedEpisode.at(Path(path).expanduser())):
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


class _Player:
    """Plays what is left of each log, and adds it to `report`. `loading` is the models' seconds."""

    def __init__(
        self, memory: Memory, on_progress: OnProgress, on_warning: Callable[[str], None]
    ) -> None:
        self._memory, self._on_progress, self._on_warning = memory, on_progress, on_warning
        self.report, self.loading = Replayed(), 0.0

    def play(self, log: Log, *, align: bool, timed: bool) -> None:
        memory = self._memory
        visit = visits.Visit("log", log.content, log.start, _calibration(log))
        done = visits.progress(memory.store, visit).entries
        if done and visits.calibration(memory.store, visit) != visit.calibration:
            raise InputError(
                f"{log.name} is in {memory.path} with other intrinsics, depth scale, rate or axes.",
                "To correct those, replay it into a new --memory file.",
            )
        self._warn(*log.warnings)
        if done:
            state = (
                f"resumes after frame {done}" if done < len(log) else "is already in this memory"
            )
            self._warn(f"{log.name} {state}. As a new visit it needs another --start.")
        world_from_log = visits.alignment(memory.store, visit)
        if world_from_log is None and not done:
            world_from_log = aligning.place(log, visit, memory, align)
            if world_from_log is not None:
                visits.align(memory.store, visit, world_from_log)
        if world_from_log is not None:
            self.report.aligned[log.name] = world_from_log.tolist()
        examples = self._map(log, visit, done, world_from_log, timed) if done < len(log) else {}
        stored = self._add(visit)
        if not stored.frames:
            if "forgotten" in stored.dropped:
                examples["forgotten"] = (
                    "Its time was forgotten in this memory. Give another --start."
                )
            raise InputError(f"{log.name} has no usable frame.", " ".join(examples.values()))
        for reason, message in examples.items():
            self._warn(
                f"Frames skipped as {reason}: {stored.dropped[reason]}. The first: {message}"
            )

    def remap(self, episode: RecordedEpisode) -> None:
        self._load_models()
        name, total, frames, resumed = episode.path.name, len(episode), 0, False
        for visit, known in remap(
            episode, self._memory, lambda n: self._on_progress(name, n, total)
        ):
            frames += self._add(visit).frames
            resumed |= known
        if not frames:
            fix = " ".join(episode.findings.messages) or "Record a robot that looks at something."
            raise InputError(f"{name} holds no frame that its agent used.", fix)
        self._warn(*episode.findings.messages)
        if resumed:
            self._warn(f"{name} is already in this memory, whole or in part. The rest was added.")

    def _map(
        self, log: Log, visit: visits.Visit, done: int, world_from_log: Array | None, timed: bool
    ) -> dict[str, str]:
        """Gives the first message for each reason that frames were dropped for."""
        memory, examples = self._memory, dict[str, str]()
        mapper = Mapper(memory, visit, log.up if world_from_log is None else memory.up or log.up)
        self._load_models()
        needed = needs(log.shots(), memory.config.thinning, timed=timed)
        with prefetched(stretches(log, needed, done)) as coming:
            for stretch in coming:
                with memory.store.transaction():  # a log that is all stored is never played again
                    _take_in(stretch, mapper, memory.store, visit, world_from_log)
                    if stretch.end == len(log):
                        mapper.finish()
                for item in stretch.dropped:
                    examples.setdefault(item.reason, item.message)
                self._on_progress(log.name, stretch.end, len(log))
        return examples

    def _load_models(self) -> None:
        began = time.perf_counter()
        Looker(self._memory, None).load_models()
        self.loading += time.perf_counter() - began

    def _add(self, visit: visits.Visit) -> visits.Progress:
        stored, report = visits.progress(self._memory.store, visit), self.report
        report.frames += stored.frames
        report.keyframes += stored.keyframes
        report.dropped = dict(Counter(report.dropped) + Counter(stored.dropped))
        return stored

    def _warn(self, *warnings: str) -> None:
        for warning in warnings:
            self.report.warnings.append(warning)
            self._on_warning(warning)


def _calibration(log: Log) -> str:
    """What its intrinsics, depth scale, frame rate and the reading of its poses make of a log."""
    frame = next((item for item in log.frames() if isinstance(item, Frame)), None)
    lens = [*vars(frame.intrinsics).values(), posed_depth(frame)[0].max()] if frame else []
    numbers = " ".join(f"{value:.4g}" for value in (*lens, log.end - log.start))
    reading = log.calibration.reading
    return numbers if reading == Reading() else f"{numbers} {reading}"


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
