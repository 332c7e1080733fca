"""One episode as a message that any process can play, and the result that comes back."""

import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from robomem.config import Config
from robomem.errors import RobomemError, SetupError
from robomem.evaluation import provenance
from robomem.evaluation.cache import Cache, Usage
from robomem.evaluation.episode import Episode
from robomem.evaluation.suite import Suite, Variant, load_suite
from robomem.resources import cache_folder


class Identity(BaseModel):
    """All that an episode's values follow from."""

    suite: str
    seed: int
    variant: Variant
    robot: str | None
    robot_options: dict[str, Any]
    config: dict[str, Any]
    base_config: dict[str, Any]
    threads: int
    code: dict[str, str]
    versions: dict[str, str]


class Failure(BaseModel):
    cause: str
    fix: str = ""
    exit_status: int = 1
    traceback: str = ""


class Result(BaseModel):
    """An episode's file. `seconds` is its wall time, model loading apart."""

    identity: Identity
    values: dict[str, Any] = {}
    details: dict[str, Any] = {}
    failure: Failure | None = None
    seconds: float = 0.0
    cache: Usage = Usage()
    process: int | None = None


class Job(BaseModel):
    """`settings` are only those that were set, since some code tells them from defaults."""

    identity: Identity
    settings: dict[str, Any]
    base_settings: dict[str, Any]
    cache_gigabytes: float
    """0 turns the cache off."""


def code_of(suite: Suite, robot: str | None, *settings: Any) -> dict[str, str]:
    """Digests of the library, the suite, the robot, and whatever the settings name."""
    robot_package, robot_options = provenance.robot_identity(robot)
    kinds = [kind for kind in type(suite).__mro__ if issubclass(kind, Suite)]
    packages = {provenance.package_of(kind.__module__) for kind in kinds}
    packages.add(robot_package or "robomem")
    own = {name: provenance.module_digest(name) for name in sorted(packages)}
    return own | provenance.named_in([robot_options, *settings])


def play(job: Job) -> Result:
    """Run the episode. Whatever goes wrong in it becomes the result's `failure`."""
    result = Result(identity=job.identity, process=os.getpid())
    cache = None
    if job.cache_gigabytes:
        cache = Cache(cache_folder() / "eval", job.cache_gigabytes, Episode.clock)
        result.cache = cache.usage
    start = Episode.clock()
    try:
        with ExitStack() as opened, _threads(job.identity.threads):
            suite = load_suite(job.identity.suite)
            episode = _episode(job, suite, cache, opened)
            result.values = read_values(suite, provenance.plain(suite.run(episode)))
            result.details = provenance.plain(episode.details)
    except RobomemError as error:
        result.failure = Failure(
            cause=error.cause,
            fix=error.fix,
            exit_status=error.exit_status,
            traceback=traceback.format_exc(),
        )
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        result.failure = Failure(cause=cause, traceback=traceback.format_exc())
    result.seconds = Episode.clock() - start
    if cache:
        cache.trim()
    return result


def read_values(suite: Suite, values: Any) -> dict[str, Any]:
    """An episode's values, checked against the metrics that the suite declares."""
    names = [metric.name for metric in suite.metrics]
    if not isinstance(values, Mapping) or set(values) != set(names):
        given = list(values) if isinstance(values, Mapping) else values
        raise ValueError(f"The episode gave {given}, but the suite's metrics are {names}.")
    checked = {}
    for metric in suite.metrics:
        value = values[metric.name]
        try:
            checked[metric.name] = None if value is None else metric.read(value)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"The {type(metric).__name__} '{metric.name}' cannot be {value!r}: {error}."
            ) from error
    return checked


def _episode(job: Job, suite: Suite, cache: Cache | None, opened: ExitStack) -> Episode:
    wanted = job.identity
    config, base = Config.model_validate(job.settings), Config.model_validate(job.base_settings)
    here = code_of(suite, wanted.robot, config, base) | provenance.library_versions()
    there = wanted.code | wanted.versions
    if differing := sorted(name for name in here | there if here.get(name) != there.get(name)):
        raise SetupError(
            f"This process differs from the one that began the run in: {', '.join(differing)}.",
            "Install the same code and libraries on every machine, and edit nothing during a run.",
        )
    return Episode(
        seed=wanted.seed,
        variant=wanted.variant,
        config=config,
        base_config=base,
        robot=wanted.robot,
        scratch=Path(opened.enter_context(TemporaryDirectory(prefix="robomem-episode-"))),
        _cache=cache,
        _code=code_of(suite, wanted.robot, base),
        _threads=wanted.threads,
        _opened=opened,
    )


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """Sums are rounded differently when split over other numbers of threads, so fix the number."""
    with ExitStack() as undo:
        # Libraries that are yet to load read these.
        names = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
        undo.enter_context(environment(dict.fromkeys(names, str(count))))
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(count)
        undo.enter_context(threadpool_limits(count))
        yield


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
