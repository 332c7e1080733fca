"""One judge for all contestants, which sees only the objects that each lists."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from peers.contestants import Contestant, Thing
from robomem.frame import Frame
from robomem.perception.vocabulary import load_vocabulary
from robomem_sim.suites.change_baselines import differences
from robomem_sim.suites.change_scores import score, true_changes
from robomem_sim.suites.changes import CHECKS
from robomem_sim.suites.matching import is_at, judge_small_things, pair
from robomem_sim.suites.outlines import Outline
from robomem_sim.suites.week import Day

_STILL_THERE = 0.05  # metres round a thing's old box


def play(
    contestant: Contestant,
    days: Sequence[Day],
    patrols: Iterable[Iterable[Frame]],
    seen: Mapping[float, Sequence[Outline]],
    details: dict[str, Any],
) -> dict[str, Any]:
    """Each metric as (part, whole)."""
    beliefs: list[list[list[Thing]]] = []
    close: list[float] = []
    other: list[float] = []
    for day, frames in zip(days, patrols, strict=True):
        contestant.begin_patrol()
        beliefs.append([])
        checks = {day.frames * (i + 1) // CHECKS for i in range(CHECKS)}
        for count, frame in enumerate(frames, start=1):
            outlines = seen.get(frame.time)
            (other if outlines is None else close).extend(contestant.observe(frame, outlines))
            if count in checks:
                beliefs[-1].append(contestant.objects())
    times = {"close_ms": close, "glance_ms": other}
    return judge(days, beliefs, details) | {n: (1000 * sum(s), len(s)) for n, s in times.items()}


def judge(
    days: Sequence[Day], beliefs: Sequence[Sequence[Sequence[Thing]]], details: dict[str, Any]
) -> dict[str, Any]:
    """`beliefs` holds the objects at each check of each day."""
    evenings: list[Any] = [day[-1] for day in beliefs]
    scores = score(days, beliefs, list(differences(evenings)), lambda name: name, details)
    vocabulary, found, things, extra = load_vocabulary(), 0, 0, 0
    for day, objects in zip(days, evenings, strict=True):
        present = [thing for thing in objects if thing.status == "present"]
        verdict = judge_small_things(day.truth, present, vocabulary)
        found += len(verdict.named) + len(verdict.misnamed)
        things += len(verdict.named) + len(verdict.misnamed) + len(verdict.missed)
        extra += len(verdict.duplicates)
    return {name: scores[name] for name in ("identity", "false_missing", "place_f1")} | {
        "recall": (found, things),
        "duplicates": (extra, found),
        "absence": _absence(days, evenings),
    }


def _absence(days: Sequence[Day], evenings: Sequence[Sequence[Thing]]) -> tuple[int, int]:
    noticed = []
    for change in true_changes([day.truth for day in days]):
        old, before = change.old, evenings[change.day - 1]
        if not (old and change.required and change.kind in ("moved", "disappeared")):
            continue
        truth = days[change.day - 1].truth
        known = {truth[i].id: before[j].id for i, j in pair(truth, before).items()}
        if old.id in known:
            noticed.append(
                not any(
                    (now.id, now.status) == (known[old.id], "present")
                    and is_at(old, now.position, _STILL_THERE)
                    for now in evenings[change.day]
                )
            )
    return sum(noticed), len(noticed)
