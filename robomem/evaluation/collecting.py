"""Collecting demonstrations from a simulator's scripted expert."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from robomem.errors import InputError, SetupError, suggest
from robomem.evaluation.clusters import QUIET, check_workers, cluster
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import Embodiment
from robomem.policy.formats import collected
from robomem.settings import is_class_path, load_class

if TYPE_CHECKING:
    from robomem.policy.policy import Policy

PER_SEED = 4  # episodes of a task in one world, since building a world takes as long as two


class Expert(Protocol):
    """Registered under `robomem.experts` by its robot's name. It may read the simulator's truth."""

    tasks: tuple[str, ...]
    embodiment: Embodiment

    def demonstrate(
        self, seed: int, wanted: Sequence[tuple[str, str]], policy: "Policy | None"
    ) -> Iterator[Demonstration]:
        """In one world, for pairs of a task and a name. Those that it cannot do are left out.

        If there is a policy, that moves the robot, and the expert says what it should have done.
        """


@dataclass(frozen=True)
class Collection:
    """`episodes` are those of this request that the folder has, by task."""

    folder: Path
    episodes: dict[str, int]
    resumed: int
    impossible: int


class _Order(NamedTuple):
    robot: str
    seed: int
    wanted: list[tuple[str, str]]
    policy: str | None


def collect(
    out: Path,
    *,
    robot: str,
    tasks: Sequence[str] | None,
    episodes: int,
    seed: int,
    policy: str | None = None,
    ray: str | None = None,
    workers: int | None = None,
    tell: Callable[[str], None] = lambda _: None,
) -> Collection:
    """Add `episodes` of each task to the folder `out`, but for those that it already has."""
    check_workers(ray, workers)
    expert = load_expert(robot)
    tasks = tuple(dict.fromkeys(tasks or expert.tasks))
    for task in set(tasks) - set(expert.tasks):
        raise InputError(f"There is no task called '{task}'.", suggest(task, expert.tasks))
    driver = ""
    if policy:
        from robomem.policy.checkpoint import load_checkpoint, locate

        driver = f"-by-{load_checkpoint(policy)[0].weights_sha256[:8]}"
        policy = str(locate(policy).resolve())
    collected.begin(out, expert.embodiment)
    orders: dict[int, _Order] = {}
    names = []
    for number in range(episodes):
        world, turn = seed + number // PER_SEED, number % PER_SEED
        for task in tasks:
            names.append((task, f"{task}-{world}-{turn}{driver}"))
            if not collected.path_of(out, names[-1][1]).exists():
                orders.setdefault(world, _Order(robot, world, [], policy)).wanted.append(names[-1])
    resumed = len(names) - sum(len(order.wanted) for order in orders.values())
    with closing(_fulfilled([*orders.values()], ray, workers)) as stream:
        for count, archives in enumerate(stream, start=1):
            for name, archive in archives.items():
                collected.save(out, name, archive)
            tell(f"[{count}/{len(orders)}] {len(archives)} episodes")
    made = Counter(task for task, name in names if collected.path_of(out, name).exists())
    return Collection(out, {task: made[task] for task in tasks}, resumed, len(names) - made.total())


def load_expert(robot: str) -> Expert:
    registered = entry_points(group="robomem.experts")
    if not is_class_path(robot) and robot not in registered.names:
        raise InputError(
            f"There is no expert for the robot '{robot}'.",
            f"{suggest(robot, registered.names)} Or name one as module:Class.",
        )
    kind = load_class(robot if is_class_path(robot) else registered[robot].value)
    if not all(hasattr(kind, name) for name in ("tasks", "embodiment", "demonstrate")):
        raise InputError(
            f"'{robot}' is not an expert.", "Follow robomem.evaluation.collecting.Expert."
        )
    expert: Expert = kind()
    return expert


def _fulfilled(
    orders: list[_Order], address: str | None, workers: int | None
) -> Generator[dict[str, bytes], None, None]:
    """Archives come back to this process, so a cluster needs no shared disk for them."""
    if not address or not orders:
        yield from map(_fulfil, orders)
        return
    with cluster(address, workers, threads=1) as ray:
        remote = ray.remote(num_cpus=1)(_fulfil)
        pending: list[Any] = [remote.remote(order) for order in orders]
        while pending:
            (call,), pending = ray.wait(pending)
            try:
                yield ray.get(call)
            except ray.exceptions.RayError as error:
                raise SetupError(
                    f"A Ray worker failed: {str(error).strip().splitlines()[-1]}",
                    "Every machine needs robomem, and any --policy. Run again to go on.",
                ) from error


def _fulfil(order: _Order) -> dict[str, bytes]:
    from robomem.policy.policy import Policy

    os.environ.update(QUIET)
    expert, policy = load_expert(order.robot), Policy.load(order.policy) if order.policy else None
    lessons = expert.demonstrate(order.seed, order.wanted, policy)
    return {lesson.name: collected.pack(lesson, expert.embodiment) for lesson in lessons}
