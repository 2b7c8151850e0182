"""The artist stays in charge: points, regions, sizes, modifiers, the mouth, and removal."""

import bpy

# isort: split
import bmesh
import numpy as np
import pytest

from addon import api
from addon.blender.common import meshes
from addon.blender.rig import landmark_empties
from addon.maths import lengths
from addon.rigging.anatomy.template import template

from ...expected_warnings import may_warn
from ..probes import LANDMARKS, WINK, Probe, at_frame, inventory, said, vertices, with_material

AT = template().landmarks
pytestmark = [pytest.mark.usefixtures("registered"), may_warn("was made whole")]


def edit(face, change):
    editable = bmesh.new()
    editable.from_mesh(face.data)
    change(editable, list(editable.verts))
    editable.to_mesh(face.data)


def halve(face):
    edit(
        face, lambda mesh, every: bmesh.ops.delete(mesh, geom=[v for v in every if v.co.x < -1e-6])
    )
    face.modifiers.new("Mirror", "MIRROR").merge_threshold = 1e-5


def findings():
    return {finding.check: finding for finding in api.check_rig()}


def test_remove_rig_restores_the_scene(bare_face):
    bare_face.location, bare_face.rotation_euler = (0, 0, 0), (0, 0, 0.02)
    before = inventory()
    api.rig(bare_face, LANDMARKS, sets=["facs"])
    bpy.ops.mien.show_points()
    api.pose({"AU12": 1, "head_yaw": 20})
    bpy.ops.mien.remove_rig()
    assert inventory() == before
    assert not (bare_face.vertex_groups)
    assert not (bare_face.modifiers)
    assert not (bare_face.parent)
    assert not [
        name
        for name in (*bare_face.keys(), *bare_face.data.keys())
        if name in ("mien_rig", "mien_keys")
    ]


def test_remove_rig_keeps_a_sculpted_key(face):
    face.data.shape_keys.key_blocks["AU26"].data[0].co.z += 0.01
    with pytest.warns(api.MienWarning, match="kept the keys that you sculpted"):
        api.remove_rig()
    assert list(meshes.key_blocks(face)) == ["Basis", "AU26"]


def test_a_dragged_point_is_used_saved_and_loaded(face, tmp_path):
    bpy.ops.mien.show_points()
    marker = next(marker for marker in landmark_empties.shown(face) if marker.name == "Point 5.1")
    marker.location = face.data.vertices[AT["5.3"]].co
    bpy.ops.mien.save_landmarks(filepath=str(tmp_path / "points.json"))
    bpy.ops.mien.rig(sets={"FAP"})
    assert api.feature_points()["5.1"].vertex == AT["5.3"]
    api.remove_rig()
    api.rig(None, tmp_path / "points.json", sets=["fap"])
    assert api.feature_points()["5.1"].vertex == AT["5.3"]


def test_a_painted_region_is_used_and_survives_rebuilds(face):
    face.mien_settings.region = "5.1"
    bpy.ops.mien.paint_region()
    group = face.vertex_groups.active
    assert face.mode == "WEIGHT_PAINT"
    assert group.weight(AT["5.1"]) == 1
    group.add([AT["11.1"]], 0.5, "REPLACE")
    for _ in range(2):
        bpy.ops.mien.rig(sets={"FAP"})
        moves = lengths(Probe(face).moves({"FAP39": 100}))
        assert moves[AT["11.1"]] == pytest.approx(moves[AT["5.1"]] / 2, rel=0.01)
    bpy.ops.mien.paint_region(reset=True)
    bpy.ops.mien.rig(sets={"FAP"})
    assert lengths(Probe(face).moves({"FAP39": 100}))[AT["11.1"]] == 0


def test_strength_scales_faps_and_action_units_and_is_remembered(face):
    def travel():
        probe = Probe(face)
        poses = ({"FAP31": 100}, "4.1"), ({"AU01_L": 1}, "4.1"), ({"AU12_L": 1}, "8.3")
        return np.array([probe.moves(pose)[AT[point], 2] for pose, point in poses])

    usual = travel()
    api.rig(face, sets=["fap"], regions={"Brows": {"strength": 0.5}})
    api.rig(face, sets=["facs"])
    assert travel() / usual == pytest.approx([0.5, 0.5, 1], abs=0.04)


def test_features_resize_and_larger_eyes_still_close(face):
    bpy.ops.mien.rig(sets={"SIZES"})
    spans = {
        "ears": ("10.1", "10.5"),
        "nose": ("9.1", "9.2"),
        "eyes": ("3.7", "3.11"),
        "mouth": ("8.3", "8.4"),
    }

    def sizes():
        points = vertices(face)
        return np.array([np.linalg.norm(points[AT[a]] - points[AT[b]]) for a, b in spans.values()])

    usual = sizes()
    for index, name in enumerate(spans):
        setattr(face.mien_settings, f"size_{name}", 1.0)
        assert sizes() / usual == pytest.approx(1 + 0.25 * (np.arange(4) <= index), abs=0.05)
    bpy.ops.mien.rig(sets={"FACS"})
    probe, eyeballs = Probe(face), with_material(face, "Sclera", "Iris", "Pupil")
    assert (
        probe.rays_that_hit({"AU45": 1}, eyeballs, probe.rest[probe.vertex["3.5"]], [19, 13]) == 0
    )


def test_a_mirrored_half_can_wink_and_is_restored(bare_face):
    halve(bare_face)
    bare_face.shape_key_add(name="Basis")
    bare_face.shape_key_add(name="Own").data[40].co.y -= 0.01
    bare_face.data.shape_keys.key_blocks["Own"].value = 0.5
    before, rest = inventory(), vertices(bare_face)
    probe = Probe(api.rig(bare_face, sets=["facs"]))
    assert vertices(bare_face) == pytest.approx(rest, abs=1e-6)
    wink = probe.moves({"AU45_R": 1})
    assert wink[probe.vertex["3.2"], 2] < -6
    assert wink[probe.vertex["3.1"], 2] == pytest.approx(0, abs=0.01)
    api.remove_rig()
    assert inventory() == before


def test_subdivision_is_rigged_under_and_exported_whole(bare_face, tmp_path):
    bare_face.modifiers.new("Smooth", "SUBSURF").levels = 1
    size = len(vertices(bare_face))
    api.rig(bare_face, LANDMARKS, sets=["facs"])
    api.bake(api.read(WINK))
    expected = (at_frame(bare_face, 73) - at_frame(bare_face, 1)).max(axis=0)
    before = inventory()
    api.export(tmp_path / "a.glb")
    assert inventory() == before
    api.open_head(tmp_path / "a.glb")
    imported = next(obj for obj in bpy.data.objects if obj.type == "MESH" and obj.data.shape_keys)
    assert len(imported.data.vertices) >= size
    assert (at_frame(imported, 72) - at_frame(imported, 0)).max(axis=0) == pytest.approx(
        expected, abs=5e-4
    )


def sculpted(face):
    """Remeshed as a sculptor would: one closed surface, with the lips grown together."""
    bpy.data.objects.remove(bpy.data.objects["Mien Hair"])
    remesh = face.modifiers.new("Remesh", "REMESH")
    remesh.voxel_size = 0.002
    bpy.ops.object.modifier_apply(modifier=remesh.name)


@pytest.mark.parametrize("head", ["sealed", "lee_perry_smith", "sintel", "smplx_neutral"])
def test_a_sealed_or_empty_mouth_is_named_and_fixed(request, bare_face, head):
    if head == "sealed":
        sculpted(bare_face)
    else:
        folder = request.getfixturevalue("shared") / "heads" / head
        api.open_head(next(path for path in folder.iterdir() if path.suffix in (".glb", ".obj")))
    with pytest.warns(api.MienWarning) as warnings:
        face = api.rig(sets=["facs", "visemes"], keep_mesh=True)
    told = " ".join(str(warning.message) for warning in warnings)
    assert "mouth is empty" in told
    assert ("lips are sealed" in told) == (head == "sealed")

    bpy.context.view_layer.objects.active = face
    bpy.ops.mien.rig(sets={"FACS", "VISEMES"})
    probe, teeth = Probe(face), with_material(face, "Mien Teeth")
    opened = probe.moves({"AU27": 1})
    assert opened[probe.vertex["2.3"], 2] < -20
    assert opened[probe.vertex["2.2"], 2] > -4
    assert 0.4 < (lengths(opened[teeth]) > 1e-3).mean() < 0.7
    assert findings()["lip seal"].passed
    assert findings()["showing through"].passed
    count = len(face.data.vertices)
    said(api.rig, face, sets=["visemes"])
    assert len(face.data.vertices) == count


def test_check_passes_a_good_rig(any_face):
    assert [finding for finding in api.check_rig() if finding.passed is False] == []


def test_check_finds_each_kind_of_fault(face):
    keys, rest = meshes.key_blocks(face), meshes.rest_points(face)

    def spoil(name, offsets):
        keys[name].points.foreach_set("co", (rest + offsets).astype(np.float32).ravel())

    def near(point, reach):
        is_skin = np.arange(len(rest)) < len(template().surface)
        return (is_skin & (lengths(rest - rest[AT[point]]) < reach))[:, None]

    spoil("AU45_L", 0.6 * meshes.key_offsets(keys["AU45_L"]))
    spoil("viseme_PP", meshes.key_offsets(keys["AU25"]))
    spoil("AU24", near("8.1", 0.02) * [0, 0.022, 0])
    spoil(
        "AU34",
        near("5.1", 0.012) * (rest[AT["5.1"]] - rest) * [2, 0, 0]
        + near("5.1", 0.012) * [0, -0.01, 0],
    )
    found = findings()
    assert [check for check in found if found[check].outcome == "passed"] == [
        "channels",
        "rest pose",
        "gaze",
        "mouth opening",
        "lid shape",
        "smile",
        "smearing",
        "movement",
    ]
    assert found["lid gap"].value == pytest.approx(3.5, abs=1)
    assert "AU24" in found["showing through"].summary
    assert "AU34" in found["flipped faces"].summary
