"""Playing episodes on Ray: on this machine, or on a cluster that is already running."""

import logging
import os
import socket
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from robomem.errors import InputError, SetupError
from robomem.evaluation.jobs import Failure, Job, Result, environment, play
from robomem.evaluation.request import cores

_CONNECT_TIMEOUT_S = 5.0
_OBJECT_STORE_BYTES = 100_000_000  # only small JSON texts pass through it
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Workers see the GPUs that one process would, so `models.device=auto` means the same.
    "RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1",
}


def play_on_ray(
    jobs: Sequence[Job], address: str, workers: int | None
) -> Generator[Result, None, None]:
    """Results as they finish. Workers are reused, and keep their models loaded."""
    threads = jobs[0].identity.threads
    if address == "local":
        cluster = local_cluster(workers or max(2, cores() // threads), threads)
    else:
        cluster = _joined_cluster(address, threads)
    with cluster as ray:
        task = ray.remote(num_cpus=threads, max_retries=0)(_play_json)
        waiting = list(jobs)
        running: dict[Any, Job] = {}
        begun: set[int] = set()  # seeds that have had an episode finish
        while waiting or running:
            room = max(1, int(ray.cluster_resources().get("CPU", 0)) // threads)
            for job in list(waiting):
                # A seed's first variant fills the cache, so the others wait for it.
                busy = {other.identity.seed for other in running.values()} - begun
                if len(running) < room and job.identity.seed not in busy:
                    waiting.remove(job)
                    running[task.remote(job.model_dump_json())] = job
            (ready,), _ = ray.wait(list(running))
            job = running.pop(ready)
            begun.add(job.identity.seed)
            try:
                result = Result.model_validate_json(ray.get(ready))
            except ray.exceptions.RayError as error:
                failure = Failure(
                    cause=f"Its Ray worker failed with {type(error).__name__}.",
                    fix="See that each machine has robomem, the suite and enough memory.",
                    traceback=str(error),
                )
                result = Result(identity=job.identity, failure=failure)
            yield result


def _play_json(job: str) -> str:
    with environment(_QUIET):
        return play(Job.model_validate_json(job)).model_dump_json()


@contextmanager
def local_cluster(workers: int, threads: int) -> Iterator[Any]:
    """The module `ray`, with a cluster of its own that uses nothing but loopback."""
    # Despite its name, this switch binds Ray to loopback on Linux too.
    variables = _QUIET | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    if workers * threads > cores():  # threads that spin while they wait would starve the others
        variables["OMP_WAIT_POLICY"] = os.environ.get("OMP_WAIT_POLICY", "PASSIVE")
    with environment(variables):
        ray = _import_ray()
        try:
            # Even with the dashboard and usage statistics off, Ray starts the dashboard's process,
            # which asks the clouds' metadata addresses where it is. No option prevents that.
            with (
                patch("ray._private.node.Node.start_api_server"),
                patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
            ):
                ray.init(
                    address="local",
                    num_cpus=workers * threads,
                    include_dashboard=False,
                    object_store_memory=_OBJECT_STORE_BYTES,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    _node_ip_address="127.0.0.1",
                )
            yield ray
        finally:
            ray.shutdown()


@contextmanager
def _joined_cluster(address: str, threads: int) -> Iterator[Any]:
    with environment(_QUIET):
        ray = _import_ray()
        fix = "Give --ray local, or the HOST:PORT that `ray start --head` printed."
        try:
            if address != "auto":
                _knock(address)
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise InputError(f"No Ray cluster answers at '{address}': {error}", fix) from error
        try:
            most = max(node["Resources"].get("CPU", 0) for node in ray.nodes())
            if 0 < most < threads:  # Ray would wait for ever; with none, it may yet add machines
                raise InputError(
                    f"No machine of the cluster offers {threads} CPUs.",
                    f"Use --threads {most:.0f}.",
                )
            yield ray
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself keeps trying a wrong address for minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if not parts.hostname or not parts.port:
        raise ValueError("it is not HOST:PORT.")
    socket.create_connection((parts.hostname, parts.port), _CONNECT_TIMEOUT_S).close()


def _import_ray() -> Any:
    try:
        import ray
    except ImportError as error:
        raise SetupError(
            "--ray needs Ray, which is not installed.",
            "In your clone of robomem, run: pip install '.[ray]'",
        ) from error
    return ray
