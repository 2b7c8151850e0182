"""Rigging in the scenes that people really have."""

import bpy

# isort: split
import bmesh
import numpy as np
import pytest
from mathutils import Matrix

from addon import api
from addon.blender.io import open_save
from addon.maths import lengths
from addon.model.feature_points import IBUG, REQUIRED, TWIN
from addon.rigging.anatomy.template import template

from ..probes import LANDMARKS, Probe, inventory, vertices, with_material

AT = template().landmarks
POSE = {"AU12_L": 1, "AU26": 1, "AU45_R": 1, "head_yaw": 15, "gaze_yaw": 15}


def motion(obj, pose=POSE):
    api.pose({}, obj)
    rest = vertices(obj)
    api.pose(pose, obj)
    return vertices(obj) - rest


@pytest.fixture(scope="module")
def usual_motion(saved_heads):
    api.open_head(saved_heads("built-in"))
    return motion(bpy.context.object)


def test_rigging_leaves_the_mesh_looking_as_before(bare_face):
    before = vertices(bare_face)
    api.rig(bare_face, LANDMARKS)
    assert vertices(bare_face) == pytest.approx(before, abs=1e-6)
    assert not any(key.value for key in bare_face.data.shape_keys.key_blocks[1:])


def test_the_users_own_key_neither_leaks_nor_changes(usual_motion, bare_face):
    bare_face.shape_key_add(name="Basis")
    own = bare_face.shape_key_add(name="Long nose")
    own.data[AT["9.3"]].co.y -= 0.01
    own.value = 0.7
    api.rig(bare_face, LANDMARKS, sets=["facs"])
    assert motion(bare_face, {"AU26": 1})[AT["9.3"]] == pytest.approx(0, abs=5e-4)
    assert own.value == pytest.approx(0.7)


def test_a_sculpted_key_survives_rigging_again_unless_overwritten(face):
    face.data.shape_keys.key_blocks["AU12_L"].data[AT["11.4"]].co.z += 0.01
    objects = len(bpy.data.objects)
    with pytest.warns(api.MienWarning, match="kept your own keys.*: AU12_L$"):
        api.rig(face, sets=["facs"])
    assert motion(face, {"AU12_L": 1})[AT["11.4"], 2] == pytest.approx(0.01, abs=1e-5)
    api.rig(face, sets=["facs"], overwrite=True)
    assert motion(face, {"AU12_L": 1})[AT["11.4"], 2] == pytest.approx(0, abs=1e-5)
    assert len(bpy.data.objects) == objects


def test_a_larger_region_reaches_further_with_the_same_peak(face):
    before = lengths(motion(face, {"FAP39": 100}))
    api.rig(face, sets=["fap"], regions={"Cheeks": {"half_distance": 30}})
    after = lengths(motion(face, {"FAP39": 100}))
    assert after.max() == pytest.approx(before.max(), rel=0.01)
    assert (after > after.max() / 2).sum() > 2 * (before > before.max() / 2).sum()


@pytest.mark.parametrize("applied", [False, True])
def test_any_scale_and_direction(usual_motion, bare_face, applied):
    placement = (
        Matrix.Translation((3, -2, 9)) @ Matrix.Rotation(2.0, 4, (1, 2, 3)) @ Matrix.Scale(37, 4)
    )
    if applied:
        bare_face.data.transform(placement)
    else:
        bare_face.matrix_world = placement
    api.rig(bare_face, LANDMARKS, sets=["facs"])
    expected = usual_motion @ np.array(placement)[:3, :3].T
    assert lengths(motion(bare_face) - expected).max() < 37 * 0.0005


@pytest.mark.parametrize(
    "landmarks",
    [[AT[name] for name in IBUG], {"points": {name: AT[name] for name in REQUIRED}}],
    ids=["68", "the ten required"],
)
def test_the_other_feature_points_are_derived(usual_motion, bare_face, landmarks):
    api.rig(bare_face, landmarks, sets=["facs"])
    rest = vertices(bare_face)
    for name, point in api.feature_points().items():
        if name in AT:
            assert np.linalg.norm(rest[AT[name]] - point.position) < 0.002, name
    assert lengths(motion(bare_face) - usual_motion).max() < 0.002


def test_landmarks_as_positions_and_with_sides_swapped(usual_motion, bare_face):
    points = {
        TWIN.get(name, name): bare_face.data.vertices[vertex].co[:] for name, vertex in AT.items()
    }
    with pytest.warns(api.MienWarning, match="left and right swapped"):
        api.rig(None, {"points": points}, sets=["facs"])
    assert lengths(motion(bare_face) - usual_motion).max() < 0.001


def test_parts_as_separate_objects_follow(usual_motion, bare_face):
    rest, kinds = vertices(bare_face), ("Sclera", "Teeth", "Gums", "Tongue", "Brows", "Lashes")
    landmarks = {
        "points": {name: bare_face.data.vertices[vertex].co[:] for name, vertex in AT.items()}
    }
    expected = {kind: usual_motion[with_material(bare_face, kind)] for kind in kinds[1:]}
    groups = [
        with_material(bare_face, *(("Iris", "Pupil", kind) if kind == "Sclera" else (kind,)))
        for kind in kinds
    ]
    parts = {}
    for kind, group in zip(kinds, groups, strict=True):
        inside = set(group.tolist())
        faces = [
            np.searchsorted(group, face.vertices).tolist()
            for face in bare_face.data.polygons
            if face.vertices[0] in inside
        ]
        mesh = bpy.data.meshes.new(kind)
        mesh.from_pydata((rest[group] * 2 - 1).tolist(), [], faces)
        parts[kind] = bpy.data.objects.new(kind, mesh)
        parts[kind].matrix_world = Matrix.Translation((0.5, 0.5, 0.5)) @ Matrix.Scale(0.5, 4)
        bpy.context.collection.objects.link(parts[kind])
    expected["Sclera"] = usual_motion[groups[0]]
    editable = bmesh.new()
    editable.from_mesh(bare_face.data)
    bmesh.ops.delete(editable, geom=list(editable.verts)[len(template().surface) :])
    editable.to_mesh(bare_face.data)
    bpy.ops.mesh.primitive_plane_add(size=5)
    floor = bpy.context.object

    api.rig(bare_face, landmarks, sets=["facs"])
    for kind, part in parts.items():
        assert lengths(motion(part) - expected[kind]).max() < 0.0005, kind
    assert not floor.modifiers
    assert floor.parent is None


def test_seams_from_gltf_do_not_tear(bare_face, tmp_path):
    points = {name: bare_face.data.vertices[vertex].co[:] for name, vertex in AT.items()}
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "head.glb"))
    api.open_head(tmp_path / "head.glb")
    face = api.rig(None, {"points": points}, sets=["facs"])
    _, first, twin = np.unique(vertices(face), axis=0, return_index=True, return_inverse=True)
    moves = motion(face)
    assert len(first) < len(moves)
    assert lengths(moves - moves[first][twin.ravel()]).max() < 1e-6 < lengths(moves).max()


def test_an_existing_armature_is_used(usual_motion, face):
    armature = face.parent
    for old, new in (("head", "mixamorig:Head"), ("eye.L", "LeftEye"), ("eye.R", "RightEye")):
        armature.data.bones[old].name = new
        armature.pose.bones[new].rotation_mode = "QUATERNION"
    del face["mien_rig"]
    face.shape_key_clear()
    api.rig(face, LANDMARKS, sets=["facs"])
    assert bpy.data.armatures.keys() == ["Mien Face Controls", "Mien Face Rig"]
    assert len(armature.data.bones) == 4
    assert lengths(motion(face) - usual_motion).max() < 1e-4


def test_the_users_vertex_groups_are_left_alone(usual_motion, bare_face):
    bare_face.vertex_groups.new(name="head").add([0], 0.25, "REPLACE")
    api.rig(bare_face, LANDMARKS, sets=["facs"])
    assert bare_face.vertex_groups["head"].weight(0) == 0.25
    assert lengths(motion(bare_face) - usual_motion).max() < 1e-4


@pytest.mark.parametrize("only", ["facs", "fap"])
def test_one_set_of_keys_plays_the_others_channels(only):
    open_save.new_scene()
    probe = Probe(api.add_head([only]))
    assert probe.moves({"AU12_L": 1})[probe.vertex["8.3"], 2] > 6
    assert probe.moves({"FAP03": 800})[probe.vertex["2.1"], 2] < -11
    assert probe.moves({"viseme_aa": 1})[probe.vertex["2.3"], 2] < -10


@pytest.mark.parametrize(
    ("landmarks", "cause"),
    [
        ([10**6] * 68, "has only"),
        ([5] * 68, "do not form a face"),
        (list(range(0, 6800, 100)), "do not form a face"),
        ({"points": {"2.1": 3}}, "are missing"),
    ],
    ids=range(4),
)
def test_bad_landmarks_change_nothing(bare_face, landmarks, cause):
    before = inventory()
    with pytest.raises(api.MienError, match=cause):
        api.rig(bare_face, landmarks)
    assert inventory() == before


def test_no_mesh():
    open_save.new_scene()
    with pytest.raises(api.MienError, match="no mesh"):
        api.rig(None, LANDMARKS)


def test_a_linked_mesh_is_named_as_the_obstacle(saved_heads):
    path = saved_heads("built-in")
    open_save.new_scene()
    with bpy.data.libraries.load(str(path), link=True) as (source, linked):
        linked.objects = list(source.objects)
    for obj in linked.objects:
        bpy.context.collection.objects.link(obj)
    for attempt in (api.rig, lambda: api.bake(api.parse_fml("<expr type='joy'/>"))):
        with pytest.raises(api.MienError, match="is linked"):
            attempt()
