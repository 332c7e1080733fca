"""Playing episodes on Ray."""

import os
from collections.abc import Generator, Sequence
from typing import Any

from robomem.errors import SetupError
from robomem.evaluation.clusters import QUIET, cluster, cpus_of
from robomem.evaluation.jobs import Failure, Job, Result, play


def play_on_ray(
    jobs: Sequence[Job], address: str, workers: int | None
) -> Generator[Result, None, None]:
    """Results as they finish."""
    threads, local = jobs[0].identity.threads, address == "local"
    with cluster(address, workers, threads) as ray:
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
        os.environ.update(QUIET)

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
        room = sum(int(cpus) // self._threads for cpus in cpus_of(self._ray))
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
