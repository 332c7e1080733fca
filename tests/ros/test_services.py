"""`robomem node`, as other nodes see it."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml

import robots
from robomem import RobotError
from robomem_ros.msg import Bool, Marker, MarkerArray, String, Trigger
from robomem_ros.node import DurabilityPolicy, Node, QoSProfile, spin
from robomem_ros.services.server import Server
from robots import eventually
from sims import Sim
from stage import BOOK, MUG, ROOM, SETTINGS, SIDEBOARD, open_memory, show, tour
from stage_robot import Handy, Tripod, distance_to

pytestmark = pytest.mark.ros
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Client:
    def __init__(self, url, prefix):
        self.node, self.prefix = Node("client", url=url, link_timeout=30), prefix
        self.heard, self.markers = defaultdict(list), []
        for name in ("ask/reply", "find/reply", "do/reply", "patrol/reply", "changes", "status"):
            self.node.create_subscription(
                String,
                f"{prefix}/{name}",
                lambda message, name=name: self.heard[name].append(json.loads(message.data)),
                LATCHED if name == "status" else 100,
            )
        self.node.create_subscription(
            MarkerArray, f"{prefix}/markers", self.markers.append, LATCHED
        )
        threading.Thread(target=spin, args=[self.node], daemon=True).start()

    def send(self, name, request):
        data = request if isinstance(request, str) else json.dumps(request)
        assert self.node.create_publisher(String, f"{self.prefix}/{name}", 10).publish(
            String(data=data)
        )

    def reply(self, name):
        return eventually(lambda: self.heard[f"{name}/reply"]).pop(0)

    def request(self, name, request):
        self.send(name, request)
        return self.reply(name)

    def call(self, name):
        return self.node.create_client(Trigger, f"{self.prefix}/{name}").call(Trigger.Request(), 60)

    def until(self, state):
        statuses = self.heard["status"]
        return eventually(lambda: statuses and statuses[-1]["state"] == state and statuses[-1])

    def close(self):
        self.node.destroy_node()


class Paced:
    """It takes wall time, as a real robot does. A test can hold it in mid-command, or blind it."""

    stalled, fault = False, None

    def observe(self):
        time.sleep(0.01 if self.running and not self.running.outcome else 0.05)
        if self.fault:
            raise self.fault
        return super().observe()

    def _advance(self, command):
        return None if self.stalled else super()._advance(command)


class PacedHandy(Paced, Handy):
    pass


class PacedTripod(Paced, Tripod):
    pass


@pytest.fixture(scope="module")
def sim():
    with Sim(prepare="on_free_floor", rate=5) as sim:
        yield sim


@contextmanager
def serving(url, path, robot, prefix):
    """The simulated robot's server only carries the messages here."""
    made = []

    def serve():
        with open_memory(path, **{"patrol.waypoints": [(0.5, 0.3)]}) as memory:
            show(memory, tour(ROOM))
            node = Node("services", url=url, link_timeout=30)
            with closing(Server(memory, robot, node, prefix, "map", print)) as server:
                made.append(server)
                server.run()

    with closing(Client(url, prefix)) as client:
        (thread := threading.Thread(target=serve)).start()
        try:
            client.until("watching")
            yield client
        finally:
            made[0].end()
            thread.join()


@pytest.fixture(scope="module")
def handy(sim, tmp_path_factory):
    robot = PacedHandy(ROOM)
    with serving(sim.url, tmp_path_factory.mktemp("node") / "a.db", robot, "/handy") as client:
        yield client, robot


def test_replies_are_the_command_lines_json_with_the_requests_id(handy):
    client, _ = handy
    answer = client.request("ask", "Where is the book?")
    assert (answer["id"], answer["value"]) == (None, "on the desk") and answer["evidence"]
    past = client.request("ask", {"id": "q", "text": "Is there a mug?", "now": "2020-01-01"})
    assert past["id"] == "q" and not past["objects"]
    found = client.request("find", {"id": 7, "text": "book", "limit": 1})
    assert found["id"] == 7 and found["objects"][0]["position"] == pytest.approx(
        BOOK.centre, abs=0.05
    )


@pytest.mark.parametrize(
    ("name", "sent", "identity", "words"),
    [
        ("ask", "", None, "text cannot be"),
        ("ask", '{"id": 1, "text": ', None, "begins like JSON"),
        ("ask", "[" * 1900, None, "begins like JSON"),
        ("ask", '{"id": NaN, "text": "mug"}', None, "id is neither"),
        ("ask", {"id": 2, "text": "Where is the mug?", "now": "soonish"}, 2, "soonish"),
        ("find", {"id": 3, "txt": "mug"}, 3, "Did you mean 'text'"),
        ("find", {"id": 4, "text": "mug", "limit": 0}, 4, "limit cannot be 0"),
        ("find", "mug " * 1000, None, "4000 characters"),
        ("do", {"id": 5}, 5, "text is missing"),
        ("do", {"id": 6, "text": "Slice the book"}, 6, "slice"),
    ],
    ids=range(10),
)
def test_a_bad_request_is_told_its_cause_and_fix(handy, name, sent, identity, words):
    reply = handy[0].request(name, sent)
    assert reply["id"] == identity and words in "{cause} {fix}".format(**reply["error"])


def test_while_a_task_runs_it_answers_refuses_another_and_can_be_stopped(handy):
    client, robot = handy
    assert client.call("stop").message == "Nothing was running."
    robot.stalled, robot.running = True, None
    assert client.call("patrol").success
    assert client.until("working")["task"] == "patrol"
    command = eventually(lambda: robot.running)
    assert "busy" in client.request("do", "Go to the sideboard")["error"]["cause"]
    assert not client.call("patrol").success
    assert client.request("ask", "Where is the book?")["value"] == "on the desk"
    assert client.request("find", "mug")["objects"] and command.outcome is None
    assert client.call("stop").message == "Stopped 'patrol'." and command.outcome
    assert "told to stop" in client.reply("patrol")["error"]["cause"]
    robot.stalled = False
    client.until("watching")
    assert robot.running is command  # what was refused is not done later


def test_it_waits_out_a_blind_robot_and_a_fault_in_a_task_and_then_does_an_errand(handy):
    client, robot = handy
    robot.fault = RobotError("The camera is dark.", "Plug it in.")
    assert client.until("waiting")["error"]["fix"] == "Plug it in."
    assert client.request("do", "Go to the desk")["error"]["cause"] == "The camera is dark."
    assert client.request("ask", "Where is the book?")["value"] == "on the desk"
    robot.fault, robot.fumbles = None, lambda *_: 1 / 0
    client.until("watching")
    assert client.call("patrol").success and client.reply("patrol")["success"]
    assert "ZeroDivisionError" in client.request("do", "Pick up the mug")["error"]["cause"]
    assert robot.running.outcome
    robot.fumbles = lambda *_: False
    report = client.request("do", {"id": 9, "text": "Put the mug on the sideboard"})
    assert report["id"] == 9 and report["success"]
    assert distance_to(SIDEBOARD, np.array(robot.block("mug").base[:2])) == 0


def test_a_thing_that_goes_is_told_once_and_its_markers_are_deleted(sim, tmp_path):
    robot = PacedTripod()
    with serving(sim.url, tmp_path / "a.db", robot, "/tripod") as client:
        assert "--allow-motion" in client.request("do", "Go to the desk")["error"]["fix"]
        assert not client.call("patrol").success
        shown = eventually(lambda: client.markers)[-1].markers
        assert client.markers[0].markers[0].action == Marker.DELETEALL
        (label,) = (marker for marker in shown if marker.text == "mug")
        (box,) = (m for m in shown if (m.id, m.type) == (label.id, Marker.CUBE))
        place = box.pose.position
        assert [place.x, place.y, place.z] == pytest.approx(MUG.centre, abs=0.05)
        assert box.header.frame_id == "map" and box.scale.z == pytest.approx(0.13, abs=0.03)
        robot.blocks.remove(MUG)

        def deleted():
            every = (marker for array in client.markers for marker in array.markers)
            return {(m.ns, m.id) for m in every if m.action == Marker.DELETE}

        assert eventually(deleted) == {("boxes", box.id), ("labels", box.id)}
        robot.blocks.remove(BOOK)
        eventually(lambda: len(client.heard["changes"]) >= 2 and len(deleted()) == 4)
        told = [(change["kind"], change["object"]["label"]) for change in client.heard["changes"]]
        assert told == [("disappeared", "mug"), ("disappeared", "book")]


def test_a_latched_instruction_is_not_carried_out_when_the_node_starts(sim, tmp_path):
    robot, old = PacedHandy(ROOM), Node("old", url=sim.url, link_timeout=30)
    old.create_publisher(String, "/late/do", LATCHED).publish(String(data="Go to the sideboard"))
    old.get_topic_names_and_types()  # by its answer, the server has the message
    with serving(sim.url, tmp_path / "a.db", robot, "/late") as client:
        assert "latched" in client.reply("do")["error"]["cause"] and robot.running is None
    old.destroy_node()


def test_the_command_outlives_the_estop_and_the_bridge_and_ends_on_a_signal(tmp_path):
    with (
        Sim(prepare="on_free_floor", rate=5) as sim,
        closing(Client(sim.url, "/robomem")) as client,
    ):
        file = robots.options(sim.url) | {"robot": "ros", "settings": SETTINGS}
        (tmp_path / "robot.yaml").write_text(yaml.safe_dump(file))
        command = [sys.executable, "-m", "robomem", "node", "--robot=robot.yaml", "--allow-motion"]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        estop = client.node.create_publisher(Bool, "/emergency_stop", 1)

        def patrol():
            before = len(sim.commands())
            eventually(lambda: client.call("patrol").success)
            eventually(lambda: any(each["kind"] == "goal" for each in sim.commands()[before:]))

        with subprocess.Popen(
            command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                client.until("watching")
                patrol()
                estop.publish(Bool(data=True))
                assert "emergency stop" in client.reply("patrol")["error"]["cause"]
                estop.publish(Bool(data=False))
                patrol()
                sim.hang_up()
                eventually(lambda: not client.node.connected)
                sim.listen()
                assert "error" in client.reply("patrol")
                patrol()
                process.send_signal(signal.SIGTERM)
                assert "Traceback" not in process.communicate(timeout=60)[1]
            finally:
                process.kill()
        assert process.returncode == 0 and "error" in client.reply("patrol")
        assert sim.after(0.5)["speeds"] == [0, 0]
    with open_memory(tmp_path / "memory.db") as memory:
        assert memory.keyframes() and memory.store.value("PRAGMA integrity_check") == "ok"


def test_a_robot_that_is_not_on_ros_is_refused(robomem_cli):
    run = robomem_cli("node", "--robot", "home")
    assert run.returncode == 2 and "sim-robot" in run.stderr
