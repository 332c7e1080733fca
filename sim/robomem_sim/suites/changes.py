"""A robot patrols a home once a day for a week, and must say what changed."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from robomem.agent import Agent
from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Share
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem.frame import Frame
from robomem.memory.changes import Change, Place
from robomem.perception.gate import Attention
from robomem_sim.suites.change_baselines import AppearanceAndProbe, Kept, OverlapAndCosine
from robomem_sim.suites.change_scores import MIN_MOVE, Reported, tally, true_changes
from robomem_sim.suites.matching import Believed, pair
from robomem_sim.suites.outlines import outlines
from robomem_sim.suites.remembering import keep
from robomem_sim.suites.seeing import agent_config
from robomem_sim.suites.week import Day, Week

CHECKS = 3  # times in each patrol at which beliefs are noted, the last at its end
_BASELINES = {"overlap_cosine": OverlapAndCosine, "appearance_probe": AppearanceAndProbe}
_PLACES = "appeared", "moved", "disappeared"


class Changes(Suite):
    episodes = 5
    metrics = (
        Share("change_f1", "F1 over all changes between one patrol and the next", trials=False),
        Share("place_f1", "the same, without changes of state", trials=False),
        Share("state_f1", "the same, for changes of state alone", trials=False),
        Share("identity", "known things that moved, and are known in the new place by their id"),
        Share("false_missing", "things still in their place, seen or not, that are called missing"),
    )
    variants = (
        Variant(OURS),
        Variant(
            "overlap_cosine",
            "our own rewrite of overlap-plus-cosine merging, with no absence",
            options={"threshold": 1.1, "min_views": 1},
        ),
        Variant(
            "appearance_probe",
            "our own rewrite of appearance-only matching, with a centre probe",
            options={"threshold": 0.83, "min_views": 1, "beyond": 0.14},
        ),
    )

    def run(self, episode: Episode) -> Mapping[str, Any]:
        week = Week(episode)
        if episode.variant.name in _BASELINES:
            baseline = _BASELINES[episode.variant.name](**episode.variant.options)
            seen = outlines(episode, week)

            def observe(frame: Frame, _: Attention) -> None:
                baseline.observe(frame, seen.get(frame.time, []))

            beliefs = [_patrol(*day, observe, baseline.objects) for day in _days(week)]
            reported = list(differences([day[-1] for day in beliefs]))
            return score(week.days, beliefs, reported, lambda name: name, episode.details)
        memory, beliefs = episode.open_memory(config=agent_config(episode)), []
        for day in _days(week):
            agent = Agent(memory, perceiver=week.perceiver, up=week.up)  # as after a restart
            beliefs.append(_patrol(*day, _shown_to(agent), memory.objects))
        reported = [as_reported(change, week.days) for change in memory.changes()]
        values = score(
            week.days,
            beliefs,
            reported,
            lambda name: thing.id if (thing := memory.get(name)) else name,
            episode.details,
        )
        keep(episode, week, lambda: memory)
        return values


def score(
    days: Sequence[Day],
    beliefs: Sequence[Sequence[Sequence[Believed]]],
    reported: Sequence[Reported],
    current_id: Callable[[str], str],
    details: dict[str, Any],
) -> dict[str, Any]:
    """`beliefs` holds the objects at each check of each day."""
    truth = list(true_changes([day.truth for day in days]))
    counts = tally(truth, reported)
    ids = [
        {day.truth[i].id: seen[-1][j].id for i, j in pair(day.truth, seen[-1]).items()}
        for day, seen in zip(days, beliefs, strict=True)
    ]
    moves = [
        (change, ids[change.day - 1][change.old.id], ids[change.day].get(change.old.id))
        for change in truth
        if change.kind == "moved"
        and change.required
        and change.old
        and change.old.id in ids[change.day - 1]
    ]
    lost = [change for change, old, new in moves if not new or current_id(old) != current_id(new)]
    gone = []
    for day in range(1, len(days)):
        left = {c.old.id for c in truth if c.day == day and c.kind != "state" and c.old}
        for objects in beliefs[day]:
            missing = {thing.id for thing in objects if thing.status == "missing"}
            gone += [seen in missing for name, seen in ids[day - 1].items() if name not in left]
    details |= {"missed": counts.missed, "false": counts.false, "lost_identity": lost}
    return {
        "change_f1": counts.f1(),
        "place_f1": counts.f1(*_PLACES),
        "state_f1": counts.f1("state"),
        "identity": (len(moves) - len(lost), len(moves)),
        "false_missing": (sum(gone), len(gone)),
    }


def as_reported(change: Change, days: Sequence[Day]) -> Reported:
    day = bisect([day.start for day in days], change.before.timestamp()) - 1
    if isinstance(change.to, dict):
        (state,) = change.to.items()
        return Reported(day, change.kind, change.object.label, None, change.object.position, state)
    old, new = (at.position if isinstance(at, Place) else None for at in (change.from_, change.to))
    return Reported(day, change.kind, change.object.label, old, new)


def _days(week: Week) -> Iterator[tuple[Day, Iterator[tuple[Frame, Attention]]]]:
    return zip(week.days, week.patrols(), strict=True)


def _shown_to(agent: Agent) -> Callable[[Frame, Attention], None]:
    return lambda frame, attention: agent.observe(frame, attention=attention)


def _patrol(
    day: Day,
    frames: Iterator[tuple[Frame, Attention]],
    observe: Callable[[Frame, Attention], None],
    objects: Callable[[], Sequence[Any]],
) -> list[Sequence[Any]]:
    checks, beliefs = {day.frames * (i + 1) // CHECKS for i in range(CHECKS)}, []
    for count, (frame, attention) in enumerate(frames, start=1):
        observe(frame, attention)
        if count in checks:
            beliefs.append(objects())
    return beliefs


def differences(evenings: Sequence[Sequence[Kept]]) -> Iterator[Reported]:
    """A baseline keeps no history, so its changes are those between the ends of its patrols."""
    for day, both in enumerate(pairwise(evenings), start=1):
        old, new = ({t.id: t for t in things if t.status == "present"} for things in both)
        for name, thing in (old | new).items():
            from_, to = (side[name].position if name in side else None for side in (old, new))
            if from_ is None or to is None:
                yield Reported(day, "appeared" if to else "disappeared", thing.label, from_, to)
            elif math.dist(from_, to) > MIN_MOVE:
                yield Reported(day, "moved", thing.label, from_, to)
