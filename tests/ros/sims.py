"""The simulated ROS robot in a process of its own, with a way in for tests and benchmarks.

    with Sim(prepare="to_pick", speed=2) as sim:
        robot = robomem.connect("sim", url=sim.url, allow_motion=True)
        ...
        assert sim.truth()["held"] == sim.prepared["id"]

Run as a script, this file is that process. It takes one JSON line for each call of a `Backstage`
method, between two steps of the robot, and ends when its standard input closes.
"""

import json
import math
import os
import queue
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

SMALL = {"rooms": 1, "width": 160, "height": 120, "start": 1_772_442_000}
PATIENCE_S = 180


class Sim:
    """`settings` are those of `--set`, over `SMALL`.

    `prepare` names a function of this file, or is `module:function`. It is called with the
    `HomeRobot` and `arguments` before the robot starts, and what it returns is `prepared`.
    With a `rig`, the robot is an rclpy node on that, and `url` is its rosbridge server's.
    """

    def __init__(self, prepare=None, arguments=None, *, rig=None, port=0, **settings):
        order = {"rclpy": rig is not None, "port": port, "settings": SMALL | settings}
        order |= {"prepare": prepare, "arguments": arguments or {}}
        script = [__file__, json.dumps(order)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        if rig:
            self.process = rig.python(*script, **pipes, **threads)
        else:
            command, variables = [sys.executable, *script], os.environ | threads
            self.process = subprocess.Popen(command, env=variables, text=True, **pipes)
        self._calls, self._replies = self.process.stdin, _lines_of(self.process.stdout)
        self.process.stdin = self.process.stdout = None  # the rig must leave them alone
        self._rig, self._lock = rig, threading.Lock()
        try:
            ready = self._reply()
        except BaseException:
            self.close()
            raise
        self.url, self.prepared = rig.url if rig else ready["url"], ready["prepared"]

    def truth(self):
        """time, base [x, y, yaw], speeds [forward, turn], joints, gripper (4x4, in the base), held,
        gripping, collisions, verdict (of a task), and moved_at: the wall time of the last step in
        which each of base, head and arm moved, or None."""
        return self._call("truth")

    def things(self):
        """Each `TrueObject` as a dictionary, by id."""
        return self._call("things")

    def commands(self):
        """All that has reached the robot: wall (`time.time()`), time (its clock), kind (publish,
        goal, cancel or result), name, message, and for a result its status."""
        return self._call("commands")

    def freeze(self, part="_camera/"):
        """Publish no topic whose name has this in it: by default the cameras', or say "/tf"."""
        self._call("freeze", part)

    def pace(self, speed):
        """The clock's speed from now on."""
        self._call("pace", speed)

    def thaw(self):
        self._call("freeze", None)

    def prepare(self, name, **arguments):
        """Set the world up anew. That is then what `reset` goes back to."""
        self.prepared = self._call("prepare", name, arguments)
        return self.prepared

    def reset(self):
        """Abort all goals, thaw, empty the log, and put all back as prepared. Time goes on."""
        self._call("reset")

    def hang_up(self):
        """Kill the bridge, while the robot goes on."""
        self._rig.kill_bridge() if self._rig else self._call("hang_up")

    def listen(self):
        """Start the bridge again, at the same `url`."""
        self._rig.start_bridge() if self._rig else self._call("listen")

    def until(self, condition, patience=60):
        """The first `truth` that meets the condition."""
        deadline = time.monotonic() + patience
        while not condition(truth := self.truth()):
            assert time.monotonic() < deadline, f"it never came to that: {truth}"
            time.sleep(0.02)
        return truth

    def after(self, seconds):
        """The `truth` once the robot's clock has gone on by this much."""
        due = self.truth()["time"] + seconds
        return self.until(lambda truth: truth["time"] >= due, 60 + 10 * seconds)

    def close(self):
        self._calls.close()
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _call(self, *call):
        with self._lock:
            print(json.dumps(call), file=self._calls, flush=True)
            return self._reply()

    def _reply(self):
        reply = self._replies.get(timeout=PATIENCE_S)
        assert reply is not None, self._rig.output(self.process) if self._rig else "it has ended"
        if "unavailable" in reply:
            from conftest import unavailable

            unavailable(reply["unavailable"])
        assert "error" not in reply, reply["error"]
        return reply["value"]


def on_free_floor(home):
    """Where the base has the most room. It gives those metres, from the base's edge."""
    from robomem_sim.home.body import RADIUS_M, Posture
    from robomem_sim.home.obstacles import distance

    world = home.world
    obstacles = world.obstacles()
    rooms = {(x, y): distance(obstacles.near(x, y, 3), x, y) for x, y in world.reachable_floor()}
    x, y = max(rooms, key=rooms.get)
    world.posture = Posture(float(x), float(y), world.scene.start[2])
    return {"room": rooms[x, y] - RADIUS_M}


def standing(home, x, y, yaw):
    from robomem_sim.home.body import Posture

    home.world.posture = Posture(x, y, yaw)


def to_pick(home, seed=0):
    """Before a thing in the open that the demonstrator could pick, looking at it."""
    from robomem_sim.home.tasks import Pick

    class InTheOpen(Pick):
        def _wants_inside(self):
            return False

    return for_task(home, InTheOpen, seed)


def for_task(home, task, seed=0):
    """At the start of one of the manipulation tasks, by name. `truth` then has its verdict.

    It gives the instruction and facts about it, and the thing's id, true position and size.
    """
    import numpy as np

    from robomem_sim.home.tasks import TASKS
    from robomem_sim.home.tasks.workshop import Workshop

    trial = TASKS.get(task, task)(Workshop(home), np.random.default_rng(seed), 1.0)
    trial.begin()
    subject = asdict(trial.subject.truth) if trial.subject else {}
    return subject | {"instruction": trial.instruction, "about": trial.about, "trial": trial}


class Backstage:
    """Stands between the robot and its graph, in the robot's process."""

    def __init__(self, graph, home, reply):
        self._graph, self._home, self._world, self._reply = graph, home, home.world, reply
        self._calls, self._first = _lines_of(sys.stdin), self._state()
        self.robot, self.ended = None, False

    def __getattr__(self, name):
        return getattr(self._graph, name)

    def wanted(self, topic):
        return not self._is_frozen(topic) and self._graph.wanted(topic)

    def publish(self, topic, message):
        if topic.name == "/clock":
            self._watch()
        if not self._is_frozen(topic):
            self._graph.publish(topic, message)

    def subscribe(self, topic, callback):
        def take(message):
            self.note("publish", topic.name, message)
            callback(message)

        self._graph.subscribe(topic, take)

    def serve(self, server):
        self._graph.serve(_NotedServer(server, self.note))

    def wait(self, seconds):
        self._graph.wait(seconds)
        for _ in range(self._calls.qsize()):
            if (call := self._calls.get()) is None:
                self.ended = True
                return
            try:
                self._reply(value=getattr(self, call[0])(*call[1:]))
            except Exception:
                self._reply(error=traceback.format_exc())

    def note(self, kind, name, message=None, **more):
        times = {"wall": time.time(), "time": self._world.time}
        self._log.append(times | {"kind": kind, "name": name, "message": message} | more)

    def truth(self):
        world, posture = self._world, self._world.posture
        return {
            "time": world.time,
            "base": [posture.x, posture.y, posture.yaw],
            "speeds": self.robot.wheels.speeds.tolist(),
            "joints": {"head_pan": posture.pan, "head_tilt": posture.tilt} | world.arm.joints,
            "gripper": world.arm.base_from_gripper.tolist(),
            "held": world.arm.held,
            "gripping": world.arm.gripping,
            "collisions": world.collisions - self._collisions,
            "verdict": self._verdict,
            "moved_at": self._moved_at,
        }

    def things(self):
        return {thing.id: asdict(thing) for thing in self._world.truth()}

    def commands(self):
        return self._log

    def pace(self, speed):
        self.robot.speed = speed

    def freeze(self, part):
        self._frozen = part

    def prepare(self, name, arguments):
        from robomem.settings import load_class

        self._start, self._trial = self._first, None
        self.reset()
        hook = name and (load_class(name) if ":" in name else globals()[name])
        prepared = (hook and hook(self._home, **arguments)) or {}
        self._start, self._trial = self._state(), prepared.pop("trial", None)
        self._places = self._measure()
        return prepared

    def reset(self):
        from robomem_sim.home.arm import Arm

        world = self._world
        if self.robot:
            self.robot.halt("The robot was put back to its start.")
        world.scene, world.posture, angles = self._start
        world.arm = Arm(angles)
        if self._trial:
            self._trial.begin()
        self._log, self._frozen, self._verdict, self._collisions = [], None, None, world.collisions
        self._places = self._measure()
        self._moved_at = dict.fromkeys(self._places)

    def _state(self):
        return self._world.scene, self._world.posture, self._world.arm.angles

    def _is_frozen(self, topic):
        return self._frozen is not None and self._frozen in topic.name

    def _measure(self):
        x, y, yaw, pan, tilt = asdict(self._world.posture).values()
        return {"base": (x, y, yaw), "head": (pan, tilt), "arm": self._world.arm.angles}

    def _watch(self):
        before, self._places = self._places, self._measure()
        for part, place in self._places.items():
            if math.dist(place, before[part]) > 1e-4:
                self._moved_at[part] = time.time()
        if self._trial and self._verdict is None:
            self._verdict = self._trial.verdict()


class _NotedServer:
    def __init__(self, server, note):
        self._server, self._note, self.name, self.kind = server, note, server.name, server.kind
        self._goal = self._noted = None

    def check(self, request):
        self._note("goal", self.name, request)
        return self._server.check(request)

    def start(self, goal, task):
        self._goal, self._noted = goal, _NotedGoal(goal, self.name, self._note)
        self._server.start(self._noted, task)

    def cancel(self, goal):
        self._note("cancel", self.name)
        if goal is self._goal:
            self._server.cancel(self._noted)


class _NotedGoal:
    def __init__(self, goal, name, note):
        self._goal, self._name, self._note, self.feedback = goal, name, note, goal.feedback

    def finish(self, status, result):
        self._note("result", self._name, result, status=int(status))
        self._goal.finish(status, result)


def _lines_of(stream):
    """A queue of a stream's JSON lines, and then None."""
    lines = queue.SimpleQueue()

    def read():
        with stream:
            for line in stream:
                lines.put(json.loads(line))
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    return lines


def _run(rclpy, port, settings, prepare, arguments):
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not be taken for a reply

    def reply(**fields):
        print(json.dumps(fields, default=lambda value: value.tolist()), file=replies, flush=True)

    sys.path.append(str(Path(__file__).parents[1]))
    from robomem.errors import SetupError
    from robomem_sim.home.robot import HomeRobot
    from robomem_sim.on_ros.bridge.server import Bridge
    from robomem_sim.on_ros.rclpy_graph import RclpyGraph
    from robomem_sim.on_ros.robot import SimRobot
    from robomem_sim.on_ros.settings import SimRobotSettings

    settings = SimRobotSettings(**settings)
    try:
        home = HomeRobot(settings.home())
    except SetupError as error:
        reply(unavailable=str(error))
        return
    with home, closing(RclpyGraph() if rclpy else Bridge(port)) as graph:
        stage = Backstage(graph, home, reply)
        prepared = stage.prepare(prepare, arguments)
        stage.robot = SimRobot(stage, home, settings)
        if not rclpy:
            graph.listen()
        reply(value={"url": None if rclpy else graph.url, "prepared": prepared})
        stage.robot.run(lambda: stage.ended)


if __name__ == "__main__":
    _run(**json.loads(sys.argv[1]))
