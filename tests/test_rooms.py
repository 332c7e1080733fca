"""Rooms in a ray-cast flat: a hallway along x, two rooms north of it and one south."""

import math
import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import yaml
from PIL import Image
from scipy.spatial.transform import Rotation

import robomem
from robomem.geometry import invert, planar_pose, rigid, transform
from robomem.logs import open_log
from robomem.memory.rooms import RoomConfig, Rooms, update
from robomem.memory.rooms.naming import distinct_names, room_kind
from robomem.memory.rooms.scans import scan, spread_out
from robomem.memory.rooms.segmentation import segment
from robomem.memory.rooms.update import rename_room
from robomem.perception.vocabulary import load_vocabulary
from robomem.resources import ASSETS
from robomem.showing.map import draw_map
from stage import COLORS, START, Block, detection_of, dump, labelled, misname, open_memory, shoot

CONFIG = RoomConfig()
HALL, WEST, EAST, SOUTH = (0, 0, 1), (-1.5, 1.7, 1), (1.5, 1.7, 1), (0, -1.8, 1)
BED = Block("desk", (-2.3, 2.4, 0), (1.3, 1.1, 0.5))
FRIDGE = Block("sideboard", (2.6, -2.6, 0), (0.7, 0.7, 1.8))
MUG = Block("mug", (-2.0, 2.2, 0.5), (0.1, 0.1, 0.13))
CALLED = {"desk": "bed", "sideboard": "refrigerator", "mug": "mug"}


def wall(y, *edges, height=2.6):
    """Along x, from each odd edge to the next."""
    pairs = zip(edges[::2], edges[1::2], strict=True)
    return [Block("wall", ((a + b) / 2, y, 0), (b - a, 0.12, height)) for a, b in pairs]


FLAT = [
    *wall(0.7, -3, -1.6, -0.9, 1.0, 1.9, 3),
    *wall(-0.7, -3, -0.55, 0.55, 3),
    Block("wall", (0, 1.85, 0), (0.12, 2.3, 2.6)),
    *(BED, FRIDGE, MUG),
]
TO_WEST = [(-1.25, 0), (-1.25, 1.4)]
TO_EAST = [(-1.25, 0), (0, 0), (1.45, 0), (1.45, 1.6)]
TO_SOUTH = [(1.45, 0), (0, 0), (0, -1.6)]


def walk(blocks, stops, time=0, pitch=20):
    """A full turn at each stop that is new."""
    frames = []
    for i, stop in enumerate(stops):
        for yaw in [0] if stop in stops[:i] else range(0, 360, 60):
            frames.append(shoot(blocks, time + len(frames), yaw, (*stop, 1.3), pitch))
    return frames


def moved(frames, by, later=0):
    return [
        replace(f, time=f.time + later, world_from_camera=by @ f.world_from_camera) for f in frames
    ]


def cut(frames):
    scans = [
        scan(f.depth[::2, ::2], f.intrinsics.scaled(0.5, 0.5), f.world_from_camera, 0, CONFIG)
        for f in frames
    ]
    return segment(scans, [], [np.array([s.eye for s in scans])], CONFIG)


def numbers(found, points):
    return found.rooms[found.grid.cells(np.array(points))].tolist()


def visit(memory, frames, up="+z", attention="close"):
    agent = robomem.Agent(memory, up=up)
    for frame in frames:
        shown = [k for k in CALLED if (frame.color == COLORS[k]).all(axis=-1).sum() > 150]
        given = [detection_of(frame, k, CALLED[k]) for k in shown if attention == "close"]
        agent.observe(frame, given, attention=attention)
    memory.conclusions().update_rooms()


@pytest.fixture(scope="module")
def tour():
    return walk(FLAT, TO_WEST + TO_EAST + TO_SOUTH)


@pytest.fixture(scope="module")
def toured(tour, tmp_path_factory):
    with open_memory(tmp_path_factory.mktemp("flat") / "flat.db") as memory:
        visit(memory, tour)
    return memory.path


@pytest.fixture
def flat(toured, tmp_path):
    with open_memory(shutil.copy(toured, tmp_path)) as memory:
        yield memory


def names_at(memory, by=None):
    points = transform(np.eye(4) if by is None else by, np.array([HALL, WEST, EAST, SOUTH]))
    return [memory.rooms.at(point).name for point in points]


@pytest.mark.parametrize("degrees", [0, 17, 45, 118])
def test_rooms_part_at_doorways_whichever_way_the_walls_run(tour, degrees):
    turn = planar_pose(40.3, -7.1, math.radians(degrees))
    found = cut(moved(tour, turn))
    hall, *others = numbers(found, transform(turn, np.array([HALL, WEST, EAST, SOUTH])))
    assert sorted([hall, *others]) == [1, 2, 3, 4] and len(found.widths) == 4
    widths = {frozenset(doorway.rooms): doorway.width for doorway in found.doorways}
    assert [widths.pop(frozenset((hall, room))) for room in others] == pytest.approx(
        [0.7, 0.9, 1.1], abs=0.12
    )
    assert not widths
    # The hallway's two ends, and pictures on both faces of one wall.
    points = np.array([(-2.8, 0, 1), (2.8, 0, 1), (-0.08, 2, 1.5), (0.08, 2, 1.5)])
    assert numbers(found, transform(turn, points)) == [hall, hall, *others[:2]]


@pytest.mark.parametrize(
    ("divider", "rooms"),
    [
        (wall(0, -3, -0.45, 0.45, 3), 2),
        (wall(0, -3, -0.45, 0.45, 3, height=0.95), 1),  # sofas, or counters
        (wall(0, -3, -1.1, 1.1, 3), 1),  # an open plan
        (wall(0, -2.1, 1), 1),  # a tall shelf that can be walked round
    ],
)
def test_only_a_wall_with_a_doorway_splits_a_space(divider, rooms):
    assert len(cut(walk(divider, [(0, -1.5), (0.1, 0), (0, 1.5)])).widths) == rooms


def test_what_is_seen_through_a_window_is_no_room_but_through_a_door_it_is():
    opening = wall(0, -3, -0.5, 0.5, 3)
    stops = [(0, -2), (0, -0.8)]
    assert len(cut(walk(opening, stops)).widths) == 2
    assert len(cut(walk(opening + wall(0, -0.5, 0.5, height=0.8), stops)).widths) == 1


def test_a_real_hand_held_recording_of_one_room_is_one_room(shared_data, memory):
    log = open_log(shared_data / "hololens_000")
    agent = robomem.Agent(memory, up=log.up)
    for frame in list(log.frames())[::3]:
        agent.observe(frame, [], attention="close")
    memory.conclusions().update_rooms()
    (room,) = memory.rooms.all()
    expected = yaml.safe_load((shared_data / "hololens_000.expected.json").read_text())
    places = [place for case in expected["found"] for place in case["positions"]]
    assert {memory.rooms.at(place) for place in places} == {room.ref}
    assert memory.unchecked() == []


@pytest.mark.parametrize("metres", [0, 0.02, 50])
def test_depth_that_shows_no_space_does_no_harm(memory, metres):
    frame = shoot([], 0, pitch=0)
    visit(memory, [replace(frame, depth=np.full_like(frame.depth, metres))])
    assert len(memory.rooms.all()) <= 1
    assert {room.id for room in memory.unchecked()} < set(memory.graph())


@pytest.mark.parametrize(
    ("contents", "kind"),
    [
        ({"fridge": 0.9, "dining table": 0.9, "chair": 0.9}, "kitchen"),
        ({"dining table": 0.9, "chair": 0.9, "banana": 0.9}, "dining room"),
        ({"bed": 0.8, "desk": 0.9, "computer monitor": 0.9}, "bedroom"),
        ({"desk": 0.9, "computer monitor": 0.9, "pet bed": 0.9}, "office"),
        ({"couch": 0.6, "mug": 1}, "living room"),
        ({"toilet": 0.7, "sink": 0.9}, "bathroom"),
        ({"sofa": 0.1}, "room"),
        ({"sink": 0.9, "pipette": 1}, "room"),
        ({"sofa": 1, "stove": 1}, "room"),
    ],
)
def test_contents_suggest_a_kind(contents, kind):
    assert room_kind(contents, 3, 2, load_vocabulary(), CONFIG) == kind


def test_every_suggestion_is_a_word_that_a_label_can_match():
    entries = load_vocabulary().entries
    table = yaml.safe_load((ASSETS / "rooms.yaml").read_text())
    words = {word for groups in table.values() for group in groups.values() for word in group}
    weak = CONFIG.model_copy(update={"min_score": 0.01, "min_lead": 0})
    for word in words:
        label = next(e.name for e in entries if load_vocabulary().covers(word, e.name))
        label = word if word in {entry.name for entry in entries} else label
        assert room_kind({label: 1}, 3, 1, load_vocabulary(), weak) != "room", word


def test_no_two_rooms_share_a_name():
    kinds = ["bedroom", "bedroom", "kitchen", "room"]
    names = distinct_names(kinds, [None, None, None, "Kitchen"])
    assert names == ["bedroom", "bedroom 2", "kitchen 2", "Kitchen"]


def test_thinning_keeps_a_pose_that_is_unlike_the_many():
    poses = np.array([planar_pose(0.001 * i, 0, 0) for i in range(3000)])
    poses[1234, 1, 3] = 5
    kept = spread_out(poses, RoomConfig(max_views=20))
    assert len(kept) <= 20 and {0, 1234, 2999} <= set(kept)


def test_rooms_are_named_and_hold_their_objects(flat):
    assert names_at(flat) == ["hallway", "bedroom", "room", "kitchen"]
    assert {o.label: o.room.name for o in flat.objects()} == {
        "bed": "bedroom",
        "mug": "bedroom",
        "refrigerator": "kitchen",
    }
    assert flat.rooms.at((9, 9, 1)) is None
    kitchen = flat.rooms.named("The Kitchen")
    assert kitchen == flat.rooms.named(kitchen.id)
    assert kitchen.area == pytest.approx(6 * 2.24, rel=0.2)
    with pytest.raises(robomem.InputError, match="bedroom, hallway, kitchen, room"):
        flat.rooms.named("garage")


def test_a_second_update_writes_nothing(flat):
    before = dump(flat), flat.store.value("SELECT total_changes()")
    flat.conclusions().update_rooms()
    assert (dump(flat), flat.store.value("SELECT total_changes()")) == before


def test_ids_and_a_users_name_last_as_the_map_grows(memory, tour, flat):
    visit(memory, tour[:12])
    early = [memory.rooms.at(point).id for point in (HALL, WEST)]
    reader = Rooms(memory.store)
    assert reader.at(WEST).name == "bedroom"
    rename_room(memory.store, "bedroom", "Zoë's  room'; --")
    assert reader.at(WEST).name == "Zoë's room'; --"
    visit(memory, tour[12:])
    assert [memory.rooms.at(point).id for point in (HALL, WEST)] == early
    assert names_at(memory) == ["hallway", "Zoë's room'; --", "room", "kitchen"]
    assert memory.rooms.named("bedroom").id == early[1]
    assert flat.rooms.at(WEST).id == early[1], "another replay gives the same id"


def test_a_bad_name_changes_nothing(flat):
    rename_room(flat.store, "room", "study")
    before = dump(flat)
    for room, name in [("kitchen", " "), ("kitchen", "Study"), ("attic", "den")]:
        with pytest.raises(robomem.InputError):
            rename_room(flat.store, room, name)
    assert dump(flat) == before
    assert rename_room(flat.store, "study", "den").name == "den"


def test_ids_and_names_follow_corrected_poses(flat):
    rename_room(flat.store, "room", "study")
    before = [flat.rooms.at(point).id for point in (HALL, WEST, EAST, SOUTH)]
    shift, conclusions = planar_pose(3, 0.4, 2), flat.conclusions()
    for keyframe in list(conclusions.keyframes):
        conclusions.keyframes.move(keyframe.id, shift @ keyframe.level_from_camera)
    conclusions.update_rooms()
    points = transform(shift, np.array([HALL, WEST, EAST, SOUTH]))
    assert [flat.rooms.at(point).id for point in points] == before
    assert names_at(flat, shift)[2] == "study"


def test_rooms_that_turn_out_to_be_one_keep_both_ids(memory):
    stops = [(0, -1.5), (0.1, 0), (0, 1.5)]
    visit(memory, walk(wall(0, -3, -0.45, 0.45, 3), stops))
    first, second = memory.rooms.all()
    rename_room(memory.store, second.id, "den")
    visit(memory, walk([], [*stops, (1.5, 1), (-1.5, -1)], time=1000))
    (whole,) = memory.rooms.all()
    assert whole.name == "den"
    assert memory.rooms.named(first.id) == memory.rooms.named(second.id) == whole


def test_storeys_and_far_buildings_are_apart_when_up_is_y(memory):
    tilt = rigid(Rotation.from_euler("x", -90, degrees=True).as_matrix())
    frames, offsets = walk([], [(0, 0)]), [(0, 0, 0), (0, 0, 2.8), (5000, 0, 0)]
    for i, offset in enumerate(offsets):
        visit(memory, moved(frames, tilt @ rigid(np.eye(3), offset), 100 * i), up="+y")
    found = [memory.rooms.at(transform(tilt, np.add(offset, (1, 1, 2.4)))) for offset in offsets]
    assert [room.name for room in found] == ["room", "room 2", "room 3"]
    middles = transform(invert(tilt), np.array([room.position for room in memory.rooms.all()]))
    assert middles == pytest.approx(np.array(offsets), abs=0.3)


def test_a_glimpse_through_a_doorway_is_no_check(flat):
    def unchecked(since, until):
        return sorted(room.name for room in flat.rooms.unchecked(START + since, START + until))

    passing = [shoot(FLAT, 1000 + i, yaw, (0, 0, 1.3), 20) for i, yaw in enumerate((0, -90, 180))]
    visit(flat, passing + walk(FLAT, [(-1.25, 1.4)], time=1010), attention="glance")
    assert unchecked(0, 999) == []
    assert unchecked(1000, 2000) == ["kitchen", "room"]
    assert unchecked(1000, 1005) == ["bedroom", "kitchen", "room"]
    assert len(unchecked(500, 600)) == 4


def test_the_graph_runs_from_objects_up_to_the_building(flat):
    graph = flat.graph()

    def related(relation):
        return nx.DiGraph((a, b) for a, b, r in graph.edges(data="relation") if r in relation)

    (mug,) = labelled(flat, "mug")
    chain = nx.shortest_path(related({"on", "in"}), mug.id, "building")
    assert [graph.nodes[n]["kind"] for n in chain] == ["object", "furniture", "room", "building"]
    assert nx.is_arborescence(related({"on", "in"}).reverse())
    ways = related({"leads_to"})
    hall = flat.rooms.named("hallway").id
    assert {graph.nodes[n]["name"] for n in ways[hall]} == {"bedroom", "room", "kitchen"}
    assert list(ways[mug.room.id]) == [hall]

    places = {n: node for n, node in graph.nodes(data=True) if node["kind"] == "viewpoint"}
    assert {node["position"][:2] for node in places.values()} == {*TO_WEST, *TO_EAST, *TO_SOUTH}
    assert nx.is_tree(ways.subgraph(places).to_undirected())
    assert all(graph.has_edge(n, flat.rooms.at(places[n]["position"]).id) for n in places)


def test_the_graph_of_a_past_time_holds_only_what_was_known_by_then(flat):
    then, now = flat.graph(START + 11), flat.graph()
    assert set(then) < set(now)
    assert sum(kind == "viewpoint" for _, kind in then.nodes(data="kind")) == 2
    assert flat.rooms.named("bedroom").id not in flat.graph(START)
    assert list(flat.graph(START - 1)) == ["building"]


def test_an_empty_memory_has_no_rooms(memory):
    assert (memory.rooms.all(), memory.rooms.at(HALL), memory.unchecked()) == ([], None, [])
    assert list(memory.graph()) == ["building"]
    with pytest.raises(robomem.InputError, match="no rooms yet"):
        rename_room(memory.store, "kitchen", "galley")


def test_the_map_tints_each_room(flat, tmp_path):
    draw_map(flat, tmp_path / "map.png")
    picture = np.asarray(Image.open(tmp_path / "map.png"), float)
    height, width, _ = picture.shape
    patches = [
        picture[int(height * y) :, int(width * x) :][:60, :60].reshape(-1, 3)
        for x, y in [(0.38, 0.15), (0.6, 0.15), (0.2, 0.75)]
    ]
    hues = [np.diff(np.median(patch, axis=0)) for patch in patches]
    assert all(math.dist(hues[i], hues[i - 1]) > 10 for i in range(3))


@pytest.fixture
def surveys(monkeypatch):
    """An entry for each time that the rooms are found anew."""
    made, survey = [], update.survey
    monkeypatch.setattr(update, "survey", lambda *given: made.append(1) or survey(*given))
    return made


def test_only_new_floor_has_a_revisit_find_the_rooms_anew(tmp_path, surveys):
    window = wall(0, -3, -0.5, 0.5, 3) + wall(0, -0.5, 0.5, height=0.8)
    with open_memory(tmp_path / "m.db", **{"rooms.max_growth": 9}) as memory:
        visit(memory, walk(window, [(0, -2), (0, -0.8)]))
        furnished = [*window, BED.at(0.9, -1.9, 0), FRIDGE.at(-1, -0.5, 0)]
        visit(memory, walk(furnished, [(0.05, -0.85)], time=1000))
        assert memory.store.value("SELECT count(*) FROM keyframes") > 12
        assert len(surveys) == len(memory.rooms.all()) == 1
        visit(memory, walk(wall(0, -3, -0.5, 0.5, 3), [(0, -0.8), (0, 1.5)], time=2000))
        assert len(surveys) == len(memory.rooms.all()) == 2


@pytest.mark.parametrize(("later", "growth"), [(-1000, 9), (1000, 1.2)])
def test_an_older_log_or_many_more_views_find_the_rooms_anew(tmp_path, surveys, later, growth):
    with open_memory(tmp_path / "m.db", **{"rooms.max_growth": growth}) as memory:
        visit(memory, walk([], [(0, 0)]))
        visit(memory, walk([BED, FRIDGE], [(0, 0)], later))
        assert len(surveys) == 2 and (memory.rooms.all()[0].first_seen.timestamp() < START) == (
            later < 0
        )


def test_furniture_that_nearly_got_a_name_is_sought_in_the_room_that_the_name_suggests(flat):
    (in_bedroom,), (in_kitchen,) = labelled(flat, "bed"), labelled(flat, "refrigerator")
    flat.close()
    misname(flat.path, in_bedroom.id, {"kitchen cabinet": 0.8, "kitchen counter": 0.1}, 0.8)
    misname(flat.path, in_kitchen.id, {"kitchen cabinet": 0.8, "kitchen counter": 0.05}, 0.8)
    with open_memory(flat.path) as memory:
        plan = robomem.Agent(memory).plan("Put the mug on the kitchen counter")
    assert plan.objects["kitchen counter"].id == in_kitchen.id


def test_a_poor_second_kitchen_may_be_the_room_that_no_other_is(flat):
    (piece,) = labelled(flat, "bed")
    rename_room(flat.store, "bedroom", "kitchen 2")
    flat.close()
    misname(flat.path, piece.id, {"cabinet": 0.9}, 0.9)
    with open_memory(flat.path) as memory:
        plan = robomem.Agent(memory).plan("Put the mug on the cabinet in the dining room")
        assert plan.objects["cabinet"].id == piece.id
        assert plan.objects["cabinet"].score >= memory.config.tasks.sure
