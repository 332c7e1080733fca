"""JSON, GraphML and the mesh, read back by the libraries that users would read them with."""

import json
import sys

import networkx as nx
import numpy as np
import open3d
import pytest

import robomem
from days import HOSTILE, MOVED, live
from robomem.documents import as_json
from stage import COLORS, DESK, WALLS, labelled, open_memory


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with open_memory(live(tmp_path_factory.mktemp("days") / "home.db")) as memory:
        yield memory


@pytest.mark.parametrize(("at", "holder"), [(None, "sideboard"), ("2026-03-02T20:00", "desk")])
def test_graphml_is_the_scene_graph_of_a_time(home, tmp_path, at, holder):
    graph = nx.read_graphml(robomem.export(home, tmp_path / "home.GraphML", at))
    (mug,), (top,), (book,) = (labelled(home, label, at) for label in ("mug", holder, "book"))
    assert dict(graph.edges) == dict(home.graph(at).edges)
    assert graph.edges[mug.id, top.id]["relation"] == "on"
    assert tuple(graph.nodes[mug.id][axis] for axis in "xyz") == mug.position
    assert graph.nodes[book.id]["name"] == HOSTILE


def test_json_holds_what_the_queries_give(home, tmp_path):
    whole = json.loads(robomem.export(home, tmp_path / "new" / "home.json").read_text())
    (mug,) = labelled(home, "mug")
    assert whole["objects"] == json.loads(as_json(home.objects()))
    assert [change["kind"] for change in whole["changes"]] == ["moved", "disappeared"]
    assert whole["history"][mug.id][-1]["object"]["on"]["label"] == "sideboard"
    nodes = {each["id"] for key in ("rooms", "objects", "viewpoints") for each in whole[key]}
    assert {edge[end] for edge in whole["edges"] for end in ("from", "to")} <= nodes | {"building"}

    early = json.loads(robomem.export(home, tmp_path / "home.json", "2026-03-02T20:00").read_text())
    assert (early["changes"], len(early["history"][mug.id])) == ([], 1)
    assert "2026-03-03" not in json.dumps(early)


def test_the_mesh_lies_on_the_true_surfaces_in_their_colours(home, tmp_path):
    mesh = open3d.io.read_triangle_mesh(str(robomem.export(home, tmp_path / "home.ply")))
    points, colors = np.asarray(mesh.vertices), 255 * np.asarray(mesh.vertex_colors)
    assert len(mesh.triangles) > 1000
    low, high = WALLS.corners
    assert ((points > low - 0.06) & (points < high + 0.06)).all()
    off = np.abs(points - (*DESK.base[:2], DESK.size[2]))
    top = (off < (0.2, 0.1, 0.2)).all(axis=1)
    assert np.median(off[top, 2]) < 0.02
    assert np.median(colors[top], axis=0) == pytest.approx(COLORS["desk"], abs=20)

    def shows_the_moved_mug(mesh):
        near = np.abs(np.asarray(mesh.vertices) - MOVED.centre) < (0.1, 0.1, 0.03)
        return near.all(axis=1).any()

    early = robomem.export(home, tmp_path / "early.ply", "2026-03-02T20:00")
    assert shows_the_moved_mug(mesh)
    assert not shows_the_moved_mug(open3d.io.read_triangle_mesh(str(early)))


def test_a_failed_export_keeps_the_old_file_and_leaves_nothing(home, tmp_path, monkeypatch):
    (tmp_path / "home.ply").write_text("old")
    with pytest.raises(robomem.InputError, match="no surface as of"):
        robomem.export(home, tmp_path / "home.ply", "2020-01-01")
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(robomem.SetupError, match=r"pip install '.\[open3d\]'"):
        robomem.export(home, tmp_path / "home.ply")
    with pytest.raises(robomem.SetupError, match="cannot be written"):
        robomem.export(home, tmp_path / "home.ply" / "page.html")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("home.ply", "old")]


def test_the_command(robomem_cli, tmp_path):
    live(tmp_path / "memory.db")
    result = robomem_cli("export", "--html", "my page.html", "--graphml", "--mesh", "--json")
    assert json.loads(result.stdout) == {"files": ["my page.html", "memory.graphml", "memory.ply"]}
    assert "<svg" in (tmp_path / "my page.html").read_text()
    assert len(json.loads(robomem_cli("export", "--json").stdout)["objects"]) == 4

    (tmp_path / "memory.db").rename(tmp_path / "odd.json")
    for files, words in (([], "Nothing"), (["a.html", "b"], "format"), (["odd.json"], "itself")):
        result = robomem_cli("export", *files, "--memory", "odd.json")
        assert (result.returncode, words in result.stderr) == (2, True)
    assert not (tmp_path / "a.html").exists()
