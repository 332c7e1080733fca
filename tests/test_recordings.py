"""The default models on real recordings, and in MuJoCo."""

import json
import math
import re
import shutil

import numpy as np
import pytest
from PIL import Image

import bagging
import robomem
from conftest import unavailable
from robomem.logs import open_log
from stage import dump

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def lounge(shared_data, tmp_path_factory):
    with robomem.Memory(tmp_path_factory.mktemp("lounge") / "m.db") as memory:
        robomem.replay(shared_data / "hololens_000", memory)
        yield memory


@pytest.fixture(scope="module")
def expected(shared_data):
    return json.loads((shared_data / "hololens_000.expected.json").read_text())


def test_most_queries_are_right_at_rank_one(lounge, expected):
    wrong = [
        case["query"]
        for case in expected["found"]
        if not any(
            math.dist(match.position, position) <= case["radius"]
            for match in lounge.find(case["query"])[:1]
            for position in case["positions"]
        )
    ]
    assert len(wrong) <= 1, wrong


@pytest.fixture(scope="module")
def walk(shared_data):
    return list(open_log(shared_data / "hololens_000").frames())


@pytest.mark.parametrize("kind", bagging.KINDS)
def test_the_walk_as_each_kind_of_bag_gives_the_folders_frames(walk, tmp_path, kind):
    log = open_log(bagging.write(tmp_path, bagging.of_frames(walk), kind))
    assert log.up == (0, 1, 0) and all(isinstance(note, str) for note in log.findings.entries)
    for ours, theirs in zip(log.frames(), walk, strict=True):
        assert np.array_equal(ours.color, theirs.color) and np.array_equal(ours.depth, theirs.depth)
        assert ours.intrinsics == theirs.intrinsics and abs(ours.time - theirs.time) < 1e-6
        assert np.allclose(ours.world_from_camera, theirs.world_from_camera, rtol=0, atol=1e-12)
    shutil.rmtree(tmp_path)


def test_the_walk_as_a_bag_gives_the_folders_objects(walk, lounge, tmp_path):
    with robomem.Memory(tmp_path / "m.db") as memory:
        robomem.replay(bagging.write(tmp_path, bagging.of_frames(walk)), memory)
        ours, theirs = (
            sorted((o.label, o.position) for o in m.objects()) for m in (memory, lounge)
        )
    assert [label for label, _ in ours] == [label for label, _ in theirs]
    assert np.allclose([at for _, at in ours], [at for _, at in theirs], atol=0.01)


def test_absent_things_are_not_found(lounge, expected):
    absent = [*expected["absent"], "elephant", "green sofa", "blue backpack"]
    assert {query: found for query in absent if (found := lounge.find(query))} == {}


def test_the_sofa_is_one_object_with_the_backpack_on_it(lounge):
    (sofa,) = lounge.find("sofa")
    assert lounge.find("backpack")[0].on.id == sofa.id
    agent = robomem.Agent(lounge)
    assert agent.ask("How many couches are there?").value == 1
    assert agent.ask("Where is the red backpack?").value == "on the sofa"
    assert "backpack" in agent.ask("What is on the sofa?").value


# Model-labelled from the pictures. A string is a pattern that the value must hold.
QUESTIONS = {
    "Where did I leave my backpack?": "sofa",
    "I'm after a coffee cup, any idea where one is?": "table",
    "Where can I find the fruit?": "table",
    "Where's the cardboard box?": "floor|near|next to",
    "What's lying on the couch?": "backpack",
    "What colour is the crate?": "red",
    "What color is the cup?": "white",
    "How many foosball tables are there?": 1,
    "How many backpacks did you see?": 1,
    "Do we have a sink?": True,
    "Are there any plants around?": True,
    "Have you seen a bicycle anywhere?": False,
    "Is the backpack on the table?": False,
    "Is there a plant next to the sofa?": True,
    "Is there anything on the sofa?": True,
    "Has the backpack been moved?": False,
    "When did you last see the foosball table?": r"^\d{4}-",
    "Where is my guitar?": None,
    "Is the table made of wood?": True,
    "Is the sofa made of metal?": False,
}


def test_most_questions_are_answered_rightly(lounge):
    def is_right(value, right):
        return re.search(right, str(value)) if isinstance(right, str) else value is right

    answers = {question: robomem.Agent(lounge).ask(question) for question in QUESTIONS}
    wrong = {q: a.answer for q, a in answers.items() if not is_right(a.value, QUESTIONS[q])}
    print(f"{len(QUESTIONS) - len(wrong)} right; wrong: {wrong}")
    assert len(wrong) <= 4


def test_nothing_goes_missing_in_a_still_room(lounge):
    assert {thing.status for thing in lounge.objects()} == {"present"}
    assert lounge.changes() == []


def test_the_same_walk_on_another_day_adds_almost_nothing(lounge, shared_data, tmp_path):
    lounge.store.rows("VACUUM INTO ?", str(path := tmp_path / "m.db"))
    size = path.stat().st_size
    with robomem.Memory(path) as memory:
        again = robomem.replay(shared_data / "hololens_000", memory, start="2026-03-02")
        assert memory.changes() == []
    assert again.objects <= 1.05 * len(lounge.objects())
    assert path.stat().st_size <= 1.05 * size


def test_a_cabinet_seen_from_all_round_is_one_object_every_time(shared_data, tmp_path):
    files = []
    for name in ("a.db", "b.db"):
        with robomem.Memory(tmp_path / name) as memory:
            robomem.replay(shared_data / "tum_fr3_cabinet", memory)
            (cabinet,) = memory.find("cabinet")
            near = [o for o in memory.objects() if math.dist(o.position, cabinet.position) < 1]
            assert [thing.id for thing in near] == [cabinet.id]
            assert memory.changes() == []
            files.append(dump(memory))
    assert files[0] == files[1]


@pytest.mark.parametrize(
    ("folder", "intrinsics", "things"),
    [
        ("tsdf_box_objects", None, ["glue bottle"]),
        ("open3d_livingroom", None, ["chair"]),
        ("slambook_ch12_icl", (481.2, -480, 319.5, 239.5), ["sofa", "painting", "lamp"]),
    ],
)
def test_other_cameras(shared_data, tmp_path, folder, intrinsics, things):
    with robomem.Memory(tmp_path / "m.db") as memory:
        robomem.replay(shared_data / folder, memory, intrinsics=intrinsics)
        assert [thing for thing in [*things, "bicycle", "toilet"] if memory.find(thing)] == things
        assert memory.changes() == []


def test_the_demo_answers_and_fetches(robomem_cli, tmp_path):
    result = robomem_cli("demo", "--json")
    if "OpenGL" in result.stderr:
        unavailable("needs OpenGL")
    demo = json.loads(result.stdout)
    assert (result.returncode, demo["success"], demo["perception"]) == (0, True, "real")
    found = demo["present"]["answer"]
    assert demo["past"]["answer"]["steps"] == []
    assert found["distance"] > 0
    assert demo["fetch"]["report"]["success"]
    assert max(Image.open(tmp_path / demo["map"]).size) >= 1000
    assert Image.open(tmp_path / demo["film"]).n_frames > 40
    with robomem.Memory(tmp_path / demo["memory"]) as memory:
        assert len(memory.places(demo["fetch"]["report"]["goals"][0]["objects"][0]["id"])) >= 2
        assert {"pick", "place"} < {each.attempt.skill for each in memory.experiences.all()}

    (robot := tmp_path / "studio.yaml").write_text("robot: home\nrooms: 1\n")
    question = f"Where is the {found['objects'][0]['label']}?"
    flags = "--memory", demo["memory"], "--set", "questions.worth=2000", "--json"
    again = robomem_cli("ask", question, "--robot", robot, *flags)
    answer = json.loads(again.stdout)
    assert answer["objects"][0]["last_seen"] > found["objects"][0]["last_seen"]
