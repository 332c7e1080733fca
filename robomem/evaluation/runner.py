"""Running a suite: keep the episodes that are done, play the rest, and pool them."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any

from robomem.errors import InputError
from robomem.evaluation.clusters import check_workers
from robomem.evaluation.jobs import Job, Result, play
from robomem.evaluation.request import Request, plan_jobs
from robomem.evaluation.results import Results, write_json
from robomem.evaluation.spreading import play_on_ray
from robomem.evaluation.suite import load_suite
from robomem.evaluation.summary import summarise


def evaluate(request: Request, tell: Callable[[str], None] = lambda _: None) -> dict[str, Any]:
    """The document that `robomem eval --json` prints. Progress goes to `tell`."""
    check_workers(request.ray, request.workers)
    suite = load_suite(request.suite)
    jobs = plan_jobs(suite, request)
    files = Results(request.out, request.suite, suite)
    done, to_do = ([], jobs) if request.fresh else _resume(jobs, files, tell)
    resumed = len(done)
    if to_do:
        tell(f"Playing {len(to_do)} of {len(jobs)} episodes into {files.folder}.")
        stream = play_on_ray(to_do, request.ray, request.workers) if request.ray else _here(to_do)
        with closing(stream):
            for result in stream:
                files.save(result)
                done.append(result)
                tell(f"[{len(done)}/{len(jobs)}] {_progress(result)}")
    failures = [result.failure for result in done if result.failure]
    if len(failures) == len(done) and all(f.exit_status == 2 for f in failures):
        raise InputError(failures[0].cause, failures[0].fix)
    summary = summarise(suite, jobs, done, files.path) | {"resumed": resumed}
    write_json(files.folder / "summary.json", summary)
    return summary


def _here(jobs: Sequence[Job]) -> Generator[Result, None, None]:
    yield from map(play, jobs)


def _resume(
    jobs: Sequence[Job], files: Results, tell: Callable[[str], None]
) -> tuple[list[Result], list[Job]]:
    """The results that can be kept, and the jobs that are left."""
    kept, left = [], []
    reasons: Counter[str] = Counter()
    for job in jobs:
        result = files.load(job.identity)
        if result is None:
            if files.path(job.identity).exists():
                reasons["damaged, so played again"] += 1
            elif files.others(job.identity):
                reasons["made with other code, settings or libraries, so not used"] += 1
        elif result.failure:
            reasons["failed, so played again"] += 1
        elif result.cache.hits and not job.cache_gigabytes:
            reasons["helped by the cache, so played again without it"] += 1
        else:
            reasons["kept"] += 1
            kept.append(result)
            continue
        left.append(job)
    for reason, count in reasons.items():
        tell(f"Earlier results: {count} {reason}.")
    return kept, left


def _progress(result: Result) -> str:
    name = f"seed {result.identity.seed}, {result.identity.variant.name}"
    if result.failure:
        return f"{name} failed: {result.failure.cause}"
    saved = f", and the cache saved {result.cache.seconds_saved:.1f} s" if result.cache.hits else ""
    return f"{name}: {result.seconds:.1f} s{saved}"
