"""Success means that the mesh moved: whatever stops a key or a bone is named."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.controls import Controls
from addon.blender.common import meshes
from addon.cli import main

from ..probes import said, vertices

pytestmark = pytest.mark.few_keys
SCRIPT = "<par><au type='12'/><hdmv type='yaw' value='20'/><gaze type='yaw' value='9'/></par>"


def key(face):
    return face.data.shape_keys.key_blocks["AU12_L"]


def bone(face, name="head"):
    return face.parent.pose.bones[name]


def _shrinkwrap(face):
    (point := bpy.data.meshes.new("Point")).vertices.add(1)
    modifier = face.modifiers.new("Wrap", "SHRINKWRAP")
    modifier.target, modifier.wrap_method = bpy.data.objects.new("Point", point), "NEAREST_VERTEX"


def _track(face):
    target = bpy.data.objects.new("Target", None)
    bone(face, "eye.L").constraints.new("COPY_ROTATION").target = target


def _solo(face):
    api.add_controls(face).animation_data.nla_tracks.new().is_solo = True


def _flatten(face):
    key(face).points.foreach_set("co", meshes.rest_points(face).ravel())


# Each fault has the words that must name it.
FAULTS = {
    "the key 'AU12_L' is muted": lambda face: setattr(key(face), "mute", True),
    "'AU12_L' has a driver": lambda face: setattr(
        key(face).driver_add("value").driver, "expression", "0"
    ),
    "'head' has a driver": lambda face: bone(face).driver_add("rotation_euler", 1),
    "pinned": lambda face: setattr(face, "show_only_shape_key", True),
    "tick Relative": lambda face: setattr(face.data.shape_keys, "use_relative", False),
    "the vertex group 'Empty'": lambda face: setattr(
        key(face), "vertex_group", face.vertex_groups.new(name="Empty").name
    ),
    "nothing moves with 'AU12_L'": _flatten,
    "that it is relative to": lambda face: setattr(key(face), "relative_key", key(face)),
    "the modifier 'Wrap'": _shrinkwrap,
    "disabled in renders": lambda face: setattr(face, "hide_render", True),
    "disabled in the viewport": lambda face: setattr(face, "hide_viewport", True),
    "Rest Position": lambda face: setattr(face.parent.data, "pose_position", "REST"),
    "'Mien Face' is off": lambda face: setattr(face.modifiers[0], "show_viewport", False),
    "off in renders": lambda face: setattr(face.modifiers[0], "show_render", False),
    "no Armature modifier": lambda face: face.modifiers.clear(),
    "Deform box": lambda face: setattr(bone(face, "eye.R").bone, "use_deform", False),
    "'head': no vertex has weight": lambda face: face.vertex_groups.remove(
        face.vertex_groups["head"]
    ),
    "'Copy Rotation' overrides the bone 'eye.L'": _track,
    "is solo": _solo,
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_bake_and_the_check_name_what_stops_the_face(face, words):
    FAULTS[words](face)
    assert words in said(api.bake, api.parse_fml(SCRIPT), character=face)
    if words in ("the modifier 'Wrap'", "is solo", "the key 'AU12_L' is muted"):  # It is slow.
        assert words in (finding := api.check_rig(face)[-1]).summary
        assert not finding.passed


def test_harmless_modifiers_and_constraints_are_not_blamed_and_the_pose_stays(face):
    face.modifiers.new("Smooth", "CORRECTIVE_SMOOTH").iterations = 1
    face.modifiers.new("Thick", "SOLIDIFY")
    limit = bone(face).constraints.new("LIMIT_ROTATION")
    limit.use_limit_x, limit.min_x, limit.max_x, limit.owner_space = True, -1, 1, "LOCAL"
    assert not said(api.bake, api.parse_fml(SCRIPT))
    before = vertices(face)
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    assert np.allclose(vertices(face), before, atol=1e-6)


def test_a_muted_track_and_an_action_over_a_layered_bake_are_named(face):
    api.bake(api.parse_fml(SCRIPT))
    animation = (controls := api.add_controls(face)).animation_data
    animation.nla_tracks[0].mute = True
    assert "'Mien' is muted" in said(api.bake, api.parse_fml(SCRIPT))
    animation.nla_tracks[0].mute = False
    controls.keyframe_insert(Controls(controls).performed("AU12_L").curve_path)
    assert "above it replaces AU12" in said(api.bake, api.parse_fml(SCRIPT))


def test_strict_exits_with_1_on_a_failed_check(face, tmp_path):
    api.save_blend(good := tmp_path / "good.blend")
    key(face).mute = True
    api.save_blend(bad := tmp_path / "bad.blend")
    assert main(["check", "--strict", str(good)]) == 0
    assert main(["check", "--strict", str(bad)]) == 1
    assert main(["check", str(bad)]) == 0
