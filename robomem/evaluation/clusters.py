"""Ray: on this machine, or on a cluster that is already running."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from robomem.errors import InputError, SetupError
from robomem.evaluation.jobs import environment
from robomem.evaluation.request import cores
from robomem.extras import import_extra

QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
_CONNECT_TIMEOUT_S = 5.0
_OBJECT_STORE_BYTES = 200_000_000  # results are taken out as they come


def check_workers(address: str | None, workers: int | None) -> None:
    if workers and address != "local":
        raise InputError("--workers is for a local Ray.", "Add --ray local, or leave it out.")


def cluster(address: str, workers: int | None, threads: int) -> AbstractContextManager[Any]:
    """The module `ray`, connected as `--ray` says."""
    if address == "local":
        return local_cluster(workers or max(2, cores() // threads), threads)
    return _joined_cluster(address, threads)


def cpus_of(ray: Any) -> list[float]:
    return [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]


@contextmanager
def local_cluster(workers: int, threads: int) -> Iterator[Any]:
    """The module `ray`, with a cluster of its own that uses nothing but loopback."""
    # Despite its name, this switch binds Ray to loopback on Linux too.
    variables = QUIET | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    # A token of its own keeps the machine's other users out, and Ray's file out of the home folder.
    variables |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    if workers * threads > cores():  # threads that spin while they wait would starve the others
        variables["OMP_WAIT_POLICY"] = os.environ.get("OMP_WAIT_POLICY", "PASSIVE")
    with environment(variables):
        ray = import_extra("ray", "--ray")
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
    with environment(QUIET):
        ray = import_extra("ray", "--ray")
        fix = "Give --ray local, or the HOST:PORT that `ray start --head` printed."
        try:
            if address != "auto":
                _knock(address)
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
            raise InputError(f"No Ray cluster answers at '{address}': {error}", fix) from error
        try:
            most = max(cpus_of(ray))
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
