"""Pooling episodes into the figures of a run."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from robomem.config import Config
from robomem.evaluation import provenance
from robomem.evaluation.jobs import Identity, Job, Result
from robomem.evaluation.metrics import Metric, bootstrap
from robomem.evaluation.request import FIRST_REPORTED_SEED
from robomem.evaluation.suite import OURS, Suite


def summarise(
    suite: Suite,
    jobs: Sequence[Job],
    results: Sequence[Result],
    path_of: Callable[[Identity], Path],
) -> dict[str, Any]:
    """The order in which the results came has no effect."""
    firsts: dict[str, Job] = {}
    for job in jobs:
        firsts.setdefault(job.identity.variant.name, job)
    results = sorted(results, key=lambda r: (r.identity.seed, r.identity.variant.name))
    finished = {
        name: [r for r in results if r.identity.variant.name == name and not r.failure]
        for name in firsts
    }
    variants = {name: _variant(suite, job, finished[name]) for name, job in firsts.items()}

    def each(figure: Callable[[Metric, dict[int, Any]], Any]) -> dict[str, dict[str, Any]]:
        return {
            name: {metric.name: figure(metric, _by_seed(metric, own)) for metric in suite.metrics}
            for name, own in finished.items()
        }

    ours = finished.get(OURS, [])
    differences = each(lambda metric, values: _difference(metric, values, _by_seed(metric, ours)))
    run, seeds = jobs[0].identity, sorted({job.identity.seed for job in jobs})
    summary = {
        "suite": run.suite,
        "perception": variants[OURS if OURS in variants else run.variant.name]["perception"],
        "episodes": len(seeds),
        "results": each(lambda metric, values: _pool(metric, list(values.values()))),
        "intervals": each(lambda metric, values: metric.interval(list(values.values()))),
        "differences": {name: own for name, own in differences.items() if ours and name != OURS},
        "seeds": {
            "first": seeds[0],
            "last": seeds[-1],
            "development": seeds[0] < FIRST_REPORTED_SEED,
        },
        "robot": run.robot,
        "threads": run.threads,
        "metrics": {
            m.name: {"about": m.about, "kind": type(m).__name__.lower(), "wall_time": m.wall_time}
            for m in suite.metrics
        },
        "variants": variants,
        "failures": [
            {
                "seed": result.identity.seed,
                "variant": result.identity.variant.name,
                "error": result.failure.cause,
                "fix": result.failure.fix,
                "file": path_of(result.identity),
            }
            for result in results
            if result.failure
        ],
        "code": {name: d for job in firsts.values() for name, d in job.identity.code.items()},
        "versions": run.versions,
    }
    document: dict[str, Any] = provenance.plain(summary)
    return document


def comparable(summary: dict[str, Any]) -> dict[str, Any]:
    """The figures in which two runs of the same episodes must agree: all but wall time."""
    timed = {name for name, metric in summary["metrics"].items() if metric["wall_time"]}
    return {
        section: {
            variant: {name: value for name, value in figures.items() if name not in timed}
            for variant, figures in summary[section].items()
        }
        for section in ("results", "intervals", "differences")
    }


def _variant(suite: Suite, job: Job, finished: Sequence[Result]) -> dict[str, Any]:
    variant = job.identity.variant
    return {
        "about": variant.about,
        "perception": suite.perception(variant, Config.model_validate(job.settings)),
        "episodes": len(finished),
        "cache": {
            "hits": sum(result.cache.hits for result in finished),
            "misses": sum(result.cache.misses for result in finished),
            "seconds_saved": sum(result.cache.seconds_saved for result in finished),
        },
    }


def _by_seed(metric: Metric, results: Sequence[Result]) -> dict[int, Any]:
    values = {result.identity.seed: result.values[metric.name] for result in results}
    return {seed: value for seed, value in values.items() if value is not None}


def _pool(metric: Metric, values: Sequence[Any]) -> float | None:
    figure = metric.pool(values) if values else math.nan
    return figure if math.isfinite(figure) else None


def _difference(metric: Metric, theirs: dict[int, Any], ours: dict[int, Any]) -> Any:
    """A variant less ours, on the seeds that have both: an ablation plays fewer than we do."""

    def gap(pairs: Sequence[tuple[Any, Any]]) -> float:
        return metric.pool([a for a, _ in pairs]) - metric.pool([b for _, b in pairs])

    pairs = [(value, ours[seed]) for seed, value in theirs.items() if seed in ours]
    if not pairs or not math.isfinite(gap(pairs)):
        return None
    return {
        "value": gap(pairs),
        "interval": bootstrap(pairs, gap),
        "episodes": len(pairs),
        "ours": metric.pool([b for _, b in pairs]),
    }
