"""Playing episodes on Ray: on this machine, or on a cluster that is already running."""

import logging
import os
import secrets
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
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}


def play_on_ray(
    jobs: Sequence[Job], address: str, workers: int | None
) -> Generator[Result, None, None]:
    """Results as they finish."""
    threads, local = jobs[0].identity.threads, address == "local"
    if local:
        cluster = local_cluster(workers or max(2, cores() // threads), threads)
    else:
        cluster = _joined_cluster(address, threads)
    with cluster as ray:
        pool, waiting = _Pool(ray, threads), list(jobs)
        begun: set[int] = set()  # seeds that have had an episode finish
        pool.grow(len(waiting), wait=local)
        while waiting or pool.jobs:
            for job in list(waiting):
                # A seed's first variant fills the cache, so the others wait for it.
                filling = {other.identity.seed for other in pool.jobs} - begun
                if pool.idle and job.identity.seed not in filling:
                    waiting.remove(job)
                    pool.submit(job)
            pool.grow(len(waiting) + len(pool.jobs))
            if result := pool.wait():
                begun.add(result.identity.seed)
                yield result


class _Worker:
    """A Ray actor. It lasts for the whole run, so it loads its models once."""

    def ready(self) -> None:
        os.environ.update(_QUIET)

    def play(self, job: str) -> str:
        return play(Job.model_validate_json(job)).model_dump_json()


class _Pool:
    """Workers get a job only once they run, so that none waits on a busy part of the cluster."""

    def __init__(self, ray: Any, threads: int) -> None:
        self._ray, self._threads = ray, threads
        self._actor = ray.remote(num_cpus=threads)(_Worker)
        self._pending: dict[Any, tuple[Any, Job | None]] = {}
        self.idle: list[Any] = []

    @property
    def jobs(self) -> list[Job]:
        return [job for _, job in self._pending.values() if job]

    def grow(self, wanted: int, *, wait: bool = False) -> None:
        room = sum(int(cpus) // self._threads for cpus in _cpus(self._ray))
        for _ in range(min(wanted, max(room, 1)) - len(self._pending) - len(self.idle)):
            worker = self._actor.remote()
            self._pending[worker.ready.remote()] = worker, None
        while wait and self._pending:
            self.wait()

    def submit(self, job: Job) -> None:
        worker = self.idle.pop(0)
        self._pending[worker.play.remote(job.model_dump_json())] = worker, job

    def wait(self) -> Result | None:
        """Until a job ends, or a worker has started."""
        (call,), _ = self._ray.wait(list(self._pending))
        worker, job = self._pending.pop(call)
        try:
            reply = self._ray.get(call)
        except self._ray.exceptions.RayError as error:
            if job is None:
                raise SetupError(
                    f"A Ray worker could not start: {str(error).strip().splitlines()[-1]}",
                    "Install robomem on every machine of the cluster.",
                ) from error
            failure = Failure(
                cause=f"Its Ray worker ended with {type(error).__name__}.",
                fix="If it ran out of memory, use fewer --workers or more --threads.",
                traceback=str(error),
            )
            return Result(identity=job.identity, failure=failure)
        self.idle.append(worker)
        return Result.model_validate_json(reply) if job else None


def _cpus(ray: Any) -> list[float]:
    return [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]


@contextmanager
def local_cluster(workers: int, threads: int) -> Iterator[Any]:
    """The module `ray`, with a cluster of its own that uses nothing but loopback."""
    # Despite its name, this switch binds Ray to loopback on Linux too.
    variables = _QUIET | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    # A token of its own keeps the machine's other users out, and Ray's file out of the home folder.
    variables |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    if workers * threads > cores():  # threads that spin while they wait would starve the others
        variables["OMP_WAIT_POLICY"] = os.environ.get("OMP_WAIT_POLICY", "PASSIVE")
    with environment(variables):
        ray = _import_ray()
        try:
            _start(ray, workers * threads)
            yield ray
        finally:
            ray.shutdown()


def _start(ray: Any, cpus: int) -> None:
    try:
        # Even with the dashboard and usage statistics off, Ray starts the dashboard's process,
        # which asks the clouds' metadata addresses where it is. No option prevents that.
        with (
            patch("ray._private.node.Node.start_api_server"),
            patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        ):
            ray.init(
                address="local",
                num_cpus=cpus,
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _node_ip_address="127.0.0.1",
            )
    except Exception as error:  # Ray raises a bare Exception when its start times out
        raise SetupError(
            f"Ray could not start: {error}",
            "Try again when the machine is less busy, or leave out --ray: the results are equal.",
        ) from error


@contextmanager
def _joined_cluster(address: str, threads: int) -> Iterator[Any]:
    with environment(_QUIET):
        ray = _import_ray()
        fix = "Give --ray local, or the HOST:PORT that `ray start --head` printed."
        try:
            if address != "auto":
                _knock(address)
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
            raise InputError(f"No Ray cluster answers at '{address}': {error}", fix) from error
        try:
            most = max(_cpus(ray))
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
