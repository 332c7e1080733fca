"""A live ROS robot: how soon it is stopped, and whether lag or memory build up.

PYTHONPATH=tests:tests/ros python benchmarks/live.py stops [TRIALS]
PYTHONPATH=tests:tests/ros python benchmarks/live.py lag [MINUTES]

The robot is `robomem sim-robot` as an rclpy node behind the tests' rosbridge server (`make rig`),
at real time. The agent has real models, and takes in pictures throughout.
"""

import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import robomem
import robots
from rig import Rig
from robomem.errors import RobotError
from robomem.robot import Drive, Robot
from robomem_ros.msg import Bool
from robomem_ros.node import Node
from robomem_ros.robot.settings import GuardSettings
from sims import Sim

DEFAULTS = GuardSettings().model_dump(include={*robots.PATIENT})
TURN = Drive(0, 0.3, 3600)


@contextmanager
def simulated(**settings: Any) -> Iterator[tuple[Any, robomem.Memory]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Rig(folder) as rig,
        Sim("on_free_floor", rig=rig, width=640, height=480, **settings) as sim,
        robomem.Memory(Path(folder, "memory.db")) as memory,
    ):
        yield sim, memory


@contextmanager
def inferring(memory: robomem.Memory, robot: Robot) -> Iterator[None]:
    """The models run without a pause, on a thread other than the one that gives the trigger."""
    seen, ended = robot.observe(), threading.Event()
    picture, embedder = seen.mappable[0].color, memory.models.embedder

    def infer() -> None:
        while not ended.is_set():
            embedder.embed_images([picture])

    embedder.embed_images([picture])
    (thread := threading.Thread(target=infer)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def first_stop(sim: Any) -> dict[str, Any]:
    wall = robots.eventually(lambda: robots.stops_sent(sim))[0]
    stop: dict[str, Any] = next(sent for sent in sim.commands() if sent["wall"] == wall)
    return stop


def in_process(sim: Any, memory: robomem.Memory, trigger: Callable[[Robot], float]) -> float:
    with robots.connect(sim, guard=DEFAULTS | {"unwatched": 60}) as robot, inferring(memory, robot):
        robot.send(TURN, timeout=60)
        sim.after(0.5 + np.random.default_rng().uniform(0, 0.1))
        return trigger(robot)


def measure_stops(trials: int) -> None:
    """From the trigger until a zero velocity has reached the robot's own process."""
    with simulated(rate=10) as (sim, memory):
        button = Node("button", url=sim.url)
        publish = button.create_publisher(Bool, "/emergency_stop", 1).publish

        def estop(_: Robot) -> float:
            began = time.time()
            publish(Bool(data=True))
            return float(first_stop(sim)["wall"] - began)

        def frozen(robot: Robot) -> float:
            """On the robot's clock, as the limit is."""
            sim.freeze()
            last = robot.observe().time
            with suppress(RobotError):
                while True:
                    last = robot.observe().time
            return float(first_stop(sim)["time"] - last - DEFAULTS["camera_age"])

        def exception() -> float:
            with robots.stuck_driver(sim, "raise") as driver:
                raised = float(driver.communicate("\n")[0])
                return float(first_stop(sim)["wall"] - raised)

        def sigint() -> float:
            with robots.stuck_driver(sim, "hang") as driver:
                began = time.time()
                driver.send_signal(signal.SIGINT)
                return float(first_stop(sim)["wall"] - began)

        triggers: dict[str, Callable[[], float]] = {
            "e-stop": lambda: in_process(sim, memory, estop),
            "frozen camera": lambda: in_process(sim, memory, frozen),
            "exception": exception,
            "SIGINT": sigint,
        }
        for name, trigger in triggers.items():
            seconds = [sim.reset() or trigger() for _ in range(trials)]
            print(f"{name}: median {np.median(seconds):.3f} s, worst {max(seconds):.3f} s")
        button.destroy_node()


def measure_lag(minutes: float) -> None:
    """The robot turns on the spot in a home that is new to it, so the models have work at first."""
    with simulated(rate=15) as (sim, memory), robots.connect(sim, guard=DEFAULTS) as robot:
        agent, rows, stops = robomem.Agent(memory, robot), [], 0
        agent.observe(robot.observe())  # loads the models
        began, wall, action = robot.now(), time.monotonic(), None
        while robot.now() < began + 60 * minutes:
            try:
                action = action if action and not action.outcome else robot.send(TURN, timeout=3600)
                seen = robot.observe()
            except RobotError:
                stops += 1
                time.sleep(0.1)
                continue
            taken = robot.now() - seen.time
            agent.observe(seen)
            megabytes = psutil.Process().memory_info().rss / 2**20
            rows.append((seen.time - began, taken, robot.now() - seen.time, megabytes))
        pace = (robot.now() - began) / (time.monotonic() - wall)
        print(f"{len(rows)} frames, {len(memory.objects())} objects, {stops} stops by the guard.")
    times, taken, done, sizes = np.transpose(rows)
    print(f"The simulator ran at {pace:.2f} of real time.")
    for name, lags in (("taken in", taken), ("in the memory", done)):
        median, high, worst = np.quantile(lags, (0.5, 0.95, 1))
        print(f"A picture's age when {name}: p50 {median:.2f}, p95 {high:.2f}, worst {worst:.2f} s")
    ends = (sizes[times < 60 * (minute + 1)][-1] for minute in range(int(minutes)))
    print("MB after each minute:", ", ".join(f"{size:.0f}" for size in ends))


def main() -> None:
    if sys.argv[1:2] == ["stops"]:
        measure_stops(int(sys.argv[2]) if sys.argv[2:] else 10)
    elif sys.argv[1:2] == ["lag"]:
        measure_lag(float(sys.argv[2]) if sys.argv[2:] else 10)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
