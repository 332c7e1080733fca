"""From what a user asks for to the list of episodes."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from robomem.config import Config, load_config
from robomem.config_text import dotted
from robomem.errors import InputError, suggest
from robomem.evaluation import provenance
from robomem.evaluation.jobs import Identity, Job, code_of
from robomem.evaluation.suite import OURS, Suite, Variant

FIRST_REPORTED_SEED = 1000
_ABLATION_SHARE = 0.25
_THREADS = 2  # on any larger machine too, so that the rounding is the same there


@dataclass(frozen=True)
class Request:
    """The flags of `robomem eval`. None leaves a choice to the suite."""

    suite: str
    seed: int = FIRST_REPORTED_SEED
    episodes: int | None = None
    variants: tuple[str, ...] | None = None
    added: Mapping[str, str] = field(default_factory=dict)
    """Further variants: a preset or a YAML file for each name."""
    full: bool = False
    robot: str | None = None
    config: Config = field(default_factory=Config)
    out: Path = Path("robomem-eval")
    fresh: bool = False
    cache_gigabytes: float = 10.0
    threads: int | None = None
    ray: str | None = None
    workers: int | None = None


def plan_jobs(suite: Suite, request: Request) -> list[Job]:
    """A seed's variants follow one another, so that what they share is still in the cache."""
    if request.robot and suite.robot is None:
        raise InputError(f"The suite '{request.suite}' drives no robot.", "Leave out --robot.")
    if not 0 <= request.cache_gigabytes < math.inf:
        raise InputError(
            f"The cache's size cannot be {request.cache_gigabytes}.", "Give it in gigabytes."
        )
    robot, episodes = request.robot or suite.robot, request.episodes or suite.episodes
    base, jobs = request.config, []
    for variant in _variants(suite, request):
        config = load_config(None, _set_in(base) | dict(variant.settings))
        identity = Identity(
            suite=request.suite,
            seed=request.seed,
            variant=Variant(**provenance.plain(variant)),
            robot=robot,
            robot_options=provenance.plain(provenance.robot_identity(robot)[1]),
            config=config.model_dump(mode="json"),
            base_config=base.model_dump(mode="json"),
            threads=request.threads or _default_threads(),
            code=code_of(suite, robot, config, base),
            versions=provenance.library_versions(),
        )
        share = _ABLATION_SHARE if variant.ablation and not request.full else 1
        jobs += [
            Job(
                identity=identity.model_copy(update={"seed": request.seed + i}),
                settings=_set_in(config),
                base_settings=_set_in(base),
                cache_gigabytes=request.cache_gigabytes if suite.cached else 0,
            )
            for i in range(math.ceil(episodes * share))
        ]
    return sorted(jobs, key=lambda job: job.identity.seed)


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _default_threads() -> int:
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() and int(given) else min(_THREADS, cores())


def _variants(suite: Suite, request: Request) -> list[Variant]:
    known = {variant.name: variant for variant in suite.variants}
    for name, source in request.added.items():
        if name in known:
            raise InputError(
                f"The suite already has a variant called '{name}'.",
                "Give yours another name, or change every variant with --config or --set.",
            )
        settings = dotted(_set_in(load_config(source)))
        known[name] = replace(
            known[OURS],
            name=name,
            about=f"{OURS} with {source}",
            settings={**known[OURS].settings, **settings},
        )
    chosen = list(known) if request.variants is None else [*request.variants, *request.added]
    for name in chosen or [""]:
        if name not in known:
            raise InputError(f"There is no variant called '{name}'.", suggest(name, known))
    return [variant for name, variant in known.items() if name in chosen]


def _set_in(config: Config) -> dict[str, Any]:
    return config.model_dump(mode="json", exclude_unset=True)
