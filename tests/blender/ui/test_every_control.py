"""Each slider, channel, control and operator moves the evaluated mesh, or says why it does not."""

import random

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.character import Character
from addon.blender.character.dead_channels import dead_channels
from addon.blender.settings.sliders import SLIDER_NAMES
from addon.blender.sound import decoding
from addon.blender.ui import CLASSES
from addon.model import control_layout
from addon.model.channels import GAZE, HEAD, RANGES
from addon.model.faps import FAPS
from addon.model.persona import OCEAN, PAD, WIGGINS

from ...expected_warnings import may_warn
from ..characters import MAKERS
from ..probes import WINK, said, select, vertices

pytestmark = may_warn("has nothing to key")

LEAST_MM = 0.05
# These have Mien's own keys on a whole face, so that only the eyes' bones can stand in a key's way.
COMPLETE = ("built-in", "portrait")


class Face:
    def __init__(self, kind, face):
        self.kind, self.face = kind, face
        self.rest = self.points()

    @property
    def character(self):
        return Character.require(bpy.context.scene, self.face)

    def points(self):
        character = self.character
        return np.vstack([*map(vertices, character.keyed)]) / character.world_per_mm

    def has_moved(self):
        return np.abs(self.points() - self.rest).max() > LEAST_MM


@pytest.fixture(params=MAKERS)
def made(request, open_character):
    return Face(request.param, open_character(request.param))


def trial_values(name):
    value = FAPS[name].full_scale if name in FAPS else 20 if name in (*HEAD, *GAZE) else 1
    return (value, -value) if name in RANGES and RANGES[name][0] < 0 else (value,)


def dead_sliders(made):
    sliders, dead = made.face.mien_sliders, []
    sliders.use_symmetry = False
    for name in SLIDER_NAMES:
        for value in trial_values(name):
            setattr(sliders, name, value)
            has_moved, shown = made.has_moved(), getattr(sliders, name)
            setattr(sliders, name, 0)
            if has_moved:
                assert shown == pytest.approx(value, rel=0.01), f"{name} springs back"
                break
        else:
            dead.append(name)
    assert not made.has_moved(), "the sliders are all at 0 again"
    return dead


def test_every_slider_moves_the_face_or_is_greyed_out(made):
    greyed = dead_channels(made.character, SLIDER_NAMES)
    assert set(dead_sliders(made)) <= set(greyed)
    assert not {"joy", "viseme_aa", "AU45_L", "jawOpen", "FAP03", "head_yaw"} & set(greyed)
    assert not greyed or made.kind not in COMPLETE


@pytest.mark.parametrize("kind", ["adopted", "vrm", "rigged vrm"])
def test_so_does_every_slider_without_controls(kind, open_character):
    face = open_character(kind)
    bpy.ops.mien.remove_controls()
    api.pose({}, face)
    made = Face(kind, face)
    assert set(dead_sliders(made)) <= set(dead_channels(made.character, SLIDER_NAMES))


def test_any_channel_can_be_keyed_and_saved_as_an_expression(made):
    for name in ["jawOpen", "FAP03", *random.Random(made.kind).sample(SLIDER_NAMES, 6)]:
        moves, warnings = [], ""
        for value in trial_values(name):
            warnings += said(api.key, {name: value}, 1, made.face)
            moves.append(made.has_moved())
            api.key({name: 0}, 1, made.face)
            bpy.ops.mien.reset_pose()
        assert any(moves) or name in warnings, name
    api.save_expression("Grin", {"mouthSmileLeft": 1, "mouthFunnel": 0.5, "FAP03": 200})
    bpy.ops.mien.apply_expression(name="Grin")
    assert made.has_moved()


def test_every_control_on_show_moves_the_face(made):
    bones = made.character.controls.bones
    pulls = {
        control.name: [(axis, sign * control.travel) for axis, sign in control.moves]
        for control in control_layout.CONTROLS
    } | {control_layout.EYE_TARGET: [(0, 10), (1, 10)]}
    for name, ways in pulls.items():
        moves = []
        for axis, travel in ways:
            bones[name].location[axis] = travel
            moves.append(made.has_moved())
            bones[name].location[axis] = 0
        is_shown = any(collection.is_visible for collection in bones[name].bone.collections)
        assert any(moves) == is_shown, name


def test_every_trait_changes_the_performance(open_character):
    face, script = open_character("built-in"), api.parse_fml("<wait duration='20s'/>")
    plain = api.perform(script, character=face)
    for name in (*OCEAN, *PAD, *WIGGINS):
        setattr(face.mien_character, name, 0.9)
        clip = api.perform(script, character=face)
        face.mien_character.property_unset(name)
        changes = (np.abs(clip.track(each) - plain.track(each)).max() for each in RANGES)
        assert max(changes) > 0.05, name


def test_every_operator_works_or_refuses_in_plain_words(made, tmp_path):
    (capture := tmp_path / "take.csv").write_text("time,jawOpen\n0,0\n0.3,1\n1,1\n")
    (cues := tmp_path / "cues.tsv").write_text("0\tD\n0.9\tX\n")
    bpy.data.texts.new("Take").from_string("<expr type='joy' duration='0.5s'/>")
    bpy.ops.mesh.primitive_cube_add(size=0.01, location=(3, 0, 0))
    bpy.context.scene.frame_end = 24
    performers = {
        "import_fml": {"filepath": str(WINK)},
        "import_motion": {"filepath": str(capture)},
        "import_speech": {"filepath": str(cues)},
        "bake": {"text": "Take"},
        **({"add_line": {"text": "Ah, ma"}} if decoding.HAS_SOUND else {}),
    }
    for name, properties in performers.items():
        select(made.face)
        getattr(bpy.ops.mien, name)(**properties)
        keys = made.face.data.shape_keys.key_blocks[1:]
        weights = [
            bpy.context.scene.frame_set(at) or [k.value for k in keys] for at in range(1, 28)
        ]
        assert np.ptp(weights, axis=0).max() > 0.3, name
    settings = {
        "attach_part": {"part": "Cube", "follows": "HEAD"},
        "set_part": {"part": "Cube", "role": "HEAD"},
        "load_character": {"name": "worrier"},
        "save_expression": {"name": "Mine"},
        "save_character": {"name": "Mine"},
        "edit_shape": {"name": keys[0].name},
        "preview_key": {"name": keys[0].name},
        **{
            name: {"filepath": str(tmp_path / name)}
            for name in ("save_landmarks", "save_mapping", "export_fap")
        },
    }
    # These take seconds each, or need a window or the network, and have tests of their own.
    elsewhere = {
        "add_head", "add_portrait", "import_vrm", "import_video", "rig", "match_keys",
        "set_part", "render_video", "render_frames", "contact_sheet", "export_gltf", "place_points",
        "gamepad", "drag_board", "live_order", "open_library", "fetch_model", "remove_model",
    }  # fmt: skip
    names = [cls.bl_idname[5:] for cls in CLASSES if issubclass(cls, bpy.types.Operator)]
    names = sorted(set(names) - elsewhere - performers.keys())
    random.Random(made.kind).shuffle(names)
    for name in sorted(names, key=lambda name: name in ("remove_controls", "remove_rig")):
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select(made.face)
        try:
            assert getattr(bpy.ops.mien, name)(**settings.get(name, {})) == {"FINISHED"}, name
        except RuntimeError as error:
            assert "Traceback" not in str(error), name
            assert "context is incorrect" not in str(error), name
