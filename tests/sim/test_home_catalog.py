"""What layouts, the arm and perception take for granted about every model."""

from dataclasses import replace
from functools import cache
from itertools import product

import mujoco
import numpy as np
import pytest
from scipy.spatial import ConvexHull

from robomem.geometry import transform
from robomem.perception.vocabulary import load_vocabulary
from robomem_sim.home.body import CAMERA_HEIGHT_M
from robomem_sim.home.catalog import FURNITURE, ROOMS, SMALL
from robomem_sim.home.modelling.meshes import box, cylinder, extrude, join, loft, oval, panel
from robomem_sim.home.modelling.model import Material, Model, meshes_of

KINDS = SMALL | FURNITURE
SEEDS = range(3)
OPENING = ["cabinet", "chest of drawers", "nightstand", "refrigerator", "wardrobe"]
SWITCHED = ["floor lamp", "laptop", "monitor", "table lamp", "television"]


@cache
def models(label):
    return [KINDS[label].build(np.random.default_rng(seed)) for seed in SEEDS]


def triangles(model, opened=None):
    """(N, 3, 3), with one leaf open."""
    meshes = meshes_of(model.parts)
    for leaf in model.leaves:
        mesh = join(meshes_of(leaf.parts))
        pose = leaf.opened if leaf is opened else np.eye(4)
        meshes.append(replace(mesh, vertices=transform(pose, mesh.vertices)))
    whole = join(meshes)
    return whole.vertices[whole.faces]


def blocked(faces, eye, targets):
    """Whether a triangle's front, the side that is drawn, lies between an eye and each target."""
    a, b, c = np.moveaxis(faces - eye, 1, 0)
    normals, rays = np.cross(b - a, c - a), targets - eye
    hit = (rays @ normals.T < (a * normals).sum(axis=1)) & ((a * normals).sum(axis=1) < 0)
    for first, second in ((a, b), (b, c), (c, a)):
        hit &= rays @ np.cross(first, second).T <= 1e-12
    return hit.any(axis=1)


def spots(top, heights, share=0.95):
    """Points above a top's middle, sides and corners."""
    steps = np.array([-share, 0, share]) / 2
    xs, ys = top.x + steps * top.width, top.y + steps * top.depth
    return np.array(list(product(xs, ys, top.height + np.array(heights))))


def appearance(model):
    """Every vertex, colour and texture's pixel."""
    materials = [
        *model.parts,
        *(m for leaf in model.leaves for m in leaf.parts),
        *model.lit.values(),
    ]
    pictures = [material.texture() for material in materials if material.texture]
    assert all(picture.ndim == 3 and picture.shape[2] == 3 for picture in pictures)
    return np.concatenate([model.vertices, *(m.color for m in materials), *pictures], axis=None)


@pytest.mark.parametrize("label", KINDS)
def test_a_model_stands_on_the_floor_at_the_size_that_its_name_has(label):
    entry = load_vocabulary()[{"monitor": "computer monitor"}.get(label, label)]
    assert entry in load_vocabulary().entries
    for model in models(label):
        size = np.ptp(model.vertices, axis=0)
        assert model.vertices[:, 2].min() == pytest.approx(0, abs=1e-6)
        assert entry.size[0] <= size.max() <= entry.size[1]
        assert size[2] >= 0.035, "too flat to stand out in noisy depth"
        assert len(triangles(model)) <= (600 if label in SMALL else 1500)


@pytest.mark.parametrize("label", KINDS)
def test_the_seed_decides_the_model(label):
    first, *others = map(appearance, models(label))
    assert np.array_equal(first, appearance(KINDS[label].build(np.random.default_rng(SEEDS[0]))))
    assert not all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("label", KINDS)
def test_solids_enclose_what_is_drawn(label):
    model = models(label)[0]
    points = join(meshes_of(model.parts)).vertices
    planes = [ConvexHull(solid).equations for solid in model.solids]
    outside = np.min([(points @ p[:, :3].T + p[:, 3]).max(axis=1) for p in planes], axis=0)
    assert outside.max() < 0.002


@pytest.mark.parametrize("label", SMALL)
def test_a_small_object_stays_put_on_a_slightly_sloping_table(label):
    model = models(label)[0]
    spec = mujoco.MjSpec()
    spec.option.gravity = (0.3, 0.3, -9.8)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(1, 1, 1))
    body = spec.worldbody.add_body()
    body.add_freejoint()
    density = model.mass / sum(ConvexHull(solid).volume for solid in model.solids)
    for number, solid in enumerate(model.solids):
        spec.add_mesh(name=str(number), uservert=solid.ravel().tolist())
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(number), density=density)
    physics = spec.compile()
    state = mujoco.MjData(physics)
    mujoco.mj_step(physics, state, nstep=500)
    assert np.linalg.norm(state.qpos[:3]) < 0.003
    assert np.degrees(2 * np.arccos(min(state.qpos[3], 1))) < 3


def test_every_room_has_its_things_and_every_store_can_hold_what_is_kept_in_it():
    assert len(SMALL) >= 32
    assert sum(kind.graspable for kind in SMALL.values()) >= 20
    assert {room for kind in KINDS.values() for room in kind.rooms} == set(ROOMS)
    for room in ROOMS:
        assert sum(room in kind.rooms for kind in SMALL.values()) >= 5
    for label, kind in SMALL.items():
        for store in kind.stored:
            for thing, holder in product(models(label), models(store)):
                assert any(
                    thing.vertices[:, 2].max() < top.headroom
                    and 2 * thing.radius < min(top.width, top.depth)
                    for leaf in holder.leaves
                    for top in leaf.hides
                ), f"{label} in {store}"


@pytest.mark.parametrize("label", [label for label, kind in SMALL.items() if kind.graspable])
def test_a_graspable_object_has_a_part_that_fits_the_gripper(label):
    angles = np.radians(np.arange(0, 180, 5))
    across = np.array([np.cos(angles), np.sin(angles)])
    for model in models(label):
        bulk = max(model.solids, key=lambda solid: ConvexHull(solid).volume)
        assert np.ptp(bulk[:, :2] @ across, axis=0).min() < 0.09
        assert model.mass < 1.2


@pytest.mark.parametrize("label", FURNITURE)
def test_a_top_is_a_real_surface_with_the_headroom_that_it_claims(label):
    for model in models(label):
        faces = triangles(model)
        for top in (*model.tops, *(top for leaf in model.leaves for top in leaf.hides)):
            assert top.height <= 1.1
            for spot in spots(top, [0]):
                eye = spot + np.array([0, 0, min(top.headroom, 1) - 0.002])
                above, below = spot + np.array([(0, 0, 0.002), (0, 0, -0.002)])
                assert blocked(faces, eye, np.array([above, below])).tolist() == [False, True]
                assert not blocked(faces, above, eye[None]).any()


@pytest.mark.parametrize("label", OPENING)
def test_a_leaf_hides_its_tops_from_every_side_until_that_very_leaf_is_opened(label):
    eyes = np.random.default_rng(0).uniform((-2, -2, 0.05), (2, 2, 2.4), (80, 3))
    eyes = eyes[np.linalg.norm(eyes[:, :2], axis=1) > 0.8]
    for model in models(label):
        assert model.leaves
        shut = triangles(model)
        for leaf in model.leaves:
            inside = np.concatenate([spots(t, [0.005, t.headroom - 0.005]) for t in leaf.hides])
            # Eyes in line with the leaf's edges look straight down the gaps round it.
            edges = join(meshes_of(leaf.parts)).vertices
            low, high = edges.min(axis=0) - 0.002, edges.max(axis=0) + 0.002
            gaps = np.array(list(product((low[0], high[0]), [-1], (low[2], high[2]))))
            assert all(blocked(shut, eye, inside).all() for eye in (*eyes, *gaps))

            moved = leaf.opened if leaf.carries else np.eye(4)
            for top in leaf.hides:
                middle = transform(moved, np.array([[top.x, top.y, top.height + 0.04]]))
                head = np.array(
                    [top.x, middle[0, 1] - (0.5 if leaf.carries else 1), CAMERA_HEIGHT_M]
                )
                assert not blocked(triangles(model, leaf), head, middle).any()


@pytest.mark.parametrize("label", OPENING)
def test_a_leaf_has_its_handle_on_it_and_opens_towards_the_room(label):
    for model in models(label):
        for leaf in model.leaves:
            hulls = [ConvexHull(solid).equations for solid in leaf.solids]
            assert any((hull @ (*leaf.handle, 1)).max() < 0 for hull in hulls)
            opened = transform(leaf.opened, np.concatenate(leaf.solids))
            assert transform(leaf.opened, leaf.handle)[1] < leaf.handle[1] - 0.25
            assert np.abs(opened[:, 0]).max() < np.abs(model.vertices[:, 0]).max() + 0.05


def test_lamps_and_screens_alone_switch_and_are_brighter_when_on():
    def brightness(material):
        return np.mean(
            material.color * material.texture() if material.texture else material.color
        ) * (1 + material.glow)

    assert sorted(label for label in KINDS if models(label)[0].lit) == SWITCHED
    for model in (model for label in SWITCHED for model in models(label)):
        for off, on in model.lit.items():
            assert off in model.parts
            assert brightness(on) > 1.3 * brightness(off)


@pytest.mark.parametrize(
    ("mesh", "volume"),
    [
        (box(1, 2, 3), 6),
        (cylinder(1, 2, sides=64), 2 * np.pi),
        (extrude([(0, 0), (2, 0), (2, 1), (0, 3)], 0.5), 2),
        (
            loft([oval(w, 2 * w, z, sides=64) for w, z in ((0, 0), (2, 0), (2, 1), (0, 1))]),
            2 * np.pi,
        ),
    ],
)
def test_closed_meshes_face_outwards_and_hold_the_volume_of_their_shape(mesh, volume):
    assert np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 == pytest.approx(volume, rel=0.01)


def test_a_flat_mesh_is_given_thickness_as_a_solid():
    (solid,) = Model({Material(): [panel(1, 1)]}).solids
    assert 0 < ConvexHull(solid).volume < 0.01
