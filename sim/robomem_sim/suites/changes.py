"""A robot patrols a home once a day for a week, and must say what changed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from robomem.agent import Agent
from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Share
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem.frame import Frame
from robomem.perception.gate import Attention
from robomem_sim.suites.change_baselines import AppearanceAndProbe, OverlapAndCosine, differences
from robomem_sim.suites.change_scores import as_reported, score
from robomem_sim.suites.outlines import outlines
from robomem_sim.suites.remembering import keep
from robomem_sim.suites.seeing import agent_config
from robomem_sim.suites.week import Day, Week

CHECKS = 3  # times in each patrol at which beliefs are noted, the last at its end
_BASELINES = {"overlap_cosine": OverlapAndCosine, "appearance_probe": AppearanceAndProbe}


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
