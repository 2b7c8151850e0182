"""A rig survives ordinary editing, or says at once what to do."""

import math

import bmesh
import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.common import compat
from addon.blender.sound import decoding, sound_strips
from addon.maths import lengths, transformed

from ..edits import apply_all, in_edit_mode, sculpted
from ..outside_reader import seconds
from ..probes import FEW_SETS, said, select, vertices

pytestmark = pytest.mark.few_keys
POSE = {"head_pitch": 20, "gaze_yaw": 15, "AU12": 1}
needs_sound = pytest.mark.skipif(not decoding.HAS_SOUND, reason="this bpy was built without sound")


def posed(face):
    api.pose(POSE, face)
    points = vertices(face)
    api.pose({}, face)
    return points


def shuffle(editable):
    order = np.random.default_rng(1).permutation(len(editable.verts)).tolist()
    editable.verts.sort(key=lambda vertex: order[vertex.index])


def pull_the_nose(editable):
    tip = min(editable.verts, key=lambda vertex: vertex.co.y).co.copy()
    for vertex in editable.verts:
        vertex.co.y -= 0.006 * math.exp(-(((vertex.co - tip).length / 0.02) ** 2))


def delete_some(editable):
    lowest = sorted(editable.verts, key=lambda vertex: vertex.co.z)[:30]
    bmesh.ops.delete(editable, geom=lowest)


def test_an_applied_transform_changes_nothing_but_the_size(face, registered):
    before, units, points = posed(face), api.fapus(), api.feature_points()
    bpy.ops.mien.show_points()
    matrix = apply_all(face)
    assert lengths(posed(face) - transformed(matrix, before)).max() < 1e-3
    assert api.fapus() == pytest.approx({name: 10 * size for name, size in units.items()}, rel=1e-3)
    chin = transformed(matrix, np.array(points["2.1"].position))
    assert api.feature_points()["2.1"].position == pytest.approx(chin, abs=1e-3)
    assert all(finding.passed for finding in api.check_rig())
    assert not sculpted(face)
    select(face)
    bpy.ops.mien.show_points()  # This refuses if it takes the points to have been dragged.
    assert not said(api.remove_rig)
    assert not face.data.shape_keys
    assert not bpy.data.armatures


EDITS = {
    "nothing": lambda face: in_edit_mode(face, lambda editable: None),
    "the Basis": lambda face: in_edit_mode(face, pull_the_nose),
    "the order": lambda face: in_edit_mode(face, shuffle),
    "the neck": lambda face: in_edit_mode(face, delete_some),
    "the scale": lambda face: apply_all(face, (2, 2, 3)),
    "both": lambda face: (apply_all(face), in_edit_mode(face, pull_the_nose)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_only_a_key_that_was_sculpted_counts_as_sculpted(face, edit):
    blocks, chin = face.data.shape_keys.key_blocks, api.feature_points()["2.1"].vertex
    blocks["AU26"].points[chin].co.x += 0.001
    for side, point in ((1, "8.3"), (-1, "8.4")):  # The two sides of this one cancel out.
        blocks["AU18"].points[api.feature_points()[point].vertex].co.x += 0.001 * side
    EDITS[edit](face)
    assert sculpted(face) == ["AU18", "AU26"]
    assert said(api.rig, face, sets=FEW_SETS).partition(";")[0].endswith(": AU18, AU26")
    assert sculpted(face) == ["AU18", "AU26"]


@pytest.mark.parametrize("edit", ["the order", "the neck"])
def test_landmarks_follow_vertices_that_are_renumbered(face, edit):
    before = api.feature_points()
    EDITS[edit](face)
    for rebuild in (False, True):
        if rebuild:
            api.rig(face, sets=FEW_SETS)
        for name in ("2.1", "3.7", "8.3", "9.3"):
            place = vertices(face)[api.feature_points()[name].vertex]
            assert place == pytest.approx(before[name].position, abs=1e-5)


def test_a_mesh_that_cannot_be_followed_asks_for_a_rebuild_which_mends_it(face):
    apply_all(face)
    in_edit_mode(face, shuffle)
    assert "Rebuild Rig" in said(api.bake, api.parse_fml("<expr type='joy'/>"))
    assert "Rebuild Rig" in api.check_rig()[-1].summary
    with pytest.raises(api.MienError, match="Rebuild Rig"):
        api.fapus()
    said(api.rig, face, sets=FEW_SETS, overwrite=True)
    assert api.check_rig()[-1].passed
    assert 0.5 < api.fapus()["ES"] < 0.7


def test_renamed_bones_objects_and_modifiers_work_as_before(face):
    before = posed(face)
    for number, bone in enumerate(face.parent.data.bones):
        bone.name = f"Knochen {number}"
    face.name, face.parent.name, face.modifiers[0].name = "Hero", "Skeleton", "Skin"
    assert np.allclose(posed(face), before, atol=1e-6)
    assert not said(api.rig, face, sets=FEW_SETS)
    assert np.allclose(posed(face), before, atol=1e-4)


def test_rebuilding_brings_back_a_deleted_modifier(face):
    before = posed(face)
    face.modifiers.clear()
    api.rig(face, sets=FEW_SETS)
    assert np.allclose(posed(face), before, atol=1e-4)


@needs_sound
def test_a_changed_frame_rate_puts_nothing_out_of_step(face, tmp_path):
    api.bake(api.say("Hello there, how are you"))
    action = api.flatten()
    assert not said(api.export, tmp_path / "a.glb")
    bpy.context.scene.render.fps = 60
    for write, name in (
        (api.export, "b.glb"),
        (api.save_fap, "b.fap"),
        (api.render_video, "b.mp4"),
    ):
        with pytest.raises(api.MienError, match="baked at 24"):
            write(tmp_path / name)
    api.export(tmp_path / "clip.glb", clips=[action])  # A clip keeps the rate of its bake.
    assert seconds(tmp_path / "clip.glb") == pytest.approx(seconds(tmp_path / "a.glb"), abs=0.02)
    assert "baked at 24" in api.check_rig()[-1].summary
    assert not said(api.bake, api.say("Hello there, how are you"))
    assert not said(api.export, tmp_path / "a.glb")
    bpy.context.scene.frame_end = 20
    assert "cuts off" in said(api.export, tmp_path / "a.glb")


@pytest.fixture
def line(face, registered):
    bpy.context.scene.frame_set(5)
    bpy.ops.mien.add_line(text="Mama")
    bpy.context.scene.frame_end = 80
    return sound_strips.all_in(bpy.context.scene)[0]


def first_closure(face):
    track = api.perform(character=face).channels.get("viseme_PP", np.zeros(1))
    return int(np.argmax(track > 0.9)) if track.max() > 0.9 else None


@needs_sound
def test_the_mouth_follows_a_strips_sound_offset(face, line):
    if not hasattr(line, "sound_offset"):
        pytest.skip("this Blender has no Sound Offset")
    before = first_closure(face)
    line.sound_offset = 0.25
    assert first_closure(face) == before + 6


@needs_sound
def test_a_line_is_heard_in_a_meta_strip_but_not_on_a_muted_channel(face, line):
    scene, before = bpy.context.scene, first_closure(face)
    meta = compat.strips_of(scene).new_meta("Meta", 5, 1)
    line.move_to_meta(meta)
    for name in ("right_handle", "frame_final_end"):
        if name in meta.bl_rna.properties:
            setattr(meta, name, 80)
    assert first_closure(face) == before is not None
    scene.sequence_editor.channels[meta.channel].mute = True
    assert first_closure(face) is None


@pytest.mark.parametrize("is_rigged", [True, False])
@pytest.mark.plain_keys
def test_overriding_a_linked_armature_prints_nothing(face, registered, tmp_path, capfd, is_rigged):
    if not is_rigged:
        bpy.data.objects.remove(face)
    collection = bpy.data.collections.new("Hero")
    bpy.context.scene.collection.children.link(collection)
    for obj in bpy.context.scene.objects:
        collection.objects.link(obj)
    api.save_blend(path := tmp_path / "hero.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(path), link=True) as (_, linked):
        linked.collections = ["Hero"]
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.collection.children.link(linked.collections[0])
    linked.collections[0].override_hierarchy_create(scene, layer, do_fully_editable=True)
    (rig,) = (obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library)
    rig.mien_sliders.joy = 0.5
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.revert_mainfile()
    assert "Error" not in "".join(capfd.readouterr())
