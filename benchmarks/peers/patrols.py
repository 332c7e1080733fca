"""The weeks of `robomem eval changes`, watched by robomem, RTSM and dimos's WorldBelief.

PYTHONPATH=benchmarks robomem eval peers.patrols:Patrols --threads 1 --cache-size 50
"""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from peers.contestants import Contestant, Peer
from peers.environments import python_with
from peers.ours import Ours
from peers.remote import Remote
from peers.scoring import play
from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Share
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem_sim.suites.outlines import outlines
from robomem_sim.suites.week import Week

# The best of 7 and of 3 settings, on the first three days of the development home 3.
_DIMOS = {
    "reacq_cos": 0.81,
    "reacq_margin": 0.01,
    "label_override_cos": 0.9,
    "gallery_novelty": 0.95,
    "absent_threshold": 1,
    "min_frames": 1,
    "min_span_s": 0,
    "min_viewpoints": 1,
}
_RTSM = {"assoc.cos_min": 0.6, "assoc.gate_dist_base_m": 0.15, "filters.min_area_px": 100}


def _peer(name: str, about: str, hold: int, glances: bool, settings: dict[str, Any]) -> Variant:
    return Variant(name, about, options={"hold": hold, "glances": glances, "settings": settings})


class Patrols(Suite):
    episodes = 5
    metrics = (
        Share("recall", "small things in the open that are listed after a patrol"),
        Share("duplicates", "further objects in those things' places, for each", trials=False),
        Share("identity", "known things that moved, and are known in the new place by their id"),
        Share("absence", "known things that left a place, and are no longer believed there"),
        Share("false_missing", "things still in their place, seen or not, that are called missing"),
        Share("place_f1", "F1 over the differences between one patrol and the next", trials=False),
        Share("close_ms", "CPU milliseconds for a frame that the detector looked at", trials=False),
        Share("glance_ms", "CPU milliseconds for any other frame", trials=False),
    )
    variants = (
        Variant(OURS),
        _peer("dimos", "WorldBelief, tuned for SigLIP", 1, False, _DIMOS),
        _peer("dimos_defaults", "with its own thresholds, which are for DINOv2", 3, True, {}),
        _peer("rtsm", "RTSM, tuned for these embeddings", 2, False, _RTSM),
        _peer("rtsm_defaults", "with its own thresholds", 3, True, {}),
    )

    def run(self, episode: Episode) -> Mapping[str, Any]:
        week = Week(episode)
        seen = outlines(episode, week)
        patrols = ((frame for frame, _ in patrol) for patrol in week.patrols())
        with _enter(episode, week) as contestant:
            return play(contestant, week.days, patrols, seen, episode.details)


@contextmanager
def _enter(episode: Episode, week: Week) -> Iterator[Contestant]:
    name, options = episode.variant.name.partition("_")[0], episode.variant.options
    if not options:
        texts = episode.open_memory("texts").models.embedder
        with closing(Ours(episode.scratch / "ours.db", episode.config, texts, week.up)) as ours:
            yield ours
        return
    adapter, settings = f"peers.in_{name}:Adapter", options["settings"]
    with closing(Remote(python_with(name), adapter, episode.scratch, settings=settings)) as remote:
        yield Peer(remote, options["hold"], options["glances"])
