"""What an outside reader finds in a game file is what Blender shows, and nothing else.

Each kind of character gets a few edits at random, and is written in each format with options at
random. MIEN_ROUND_TRIPS sets how many seeds are tried.
"""

import os
import random

import bpy
import numpy as np
import pytest
from PIL import Image

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import compat, materials
from addon.blender.common.usage import stashed_strips

from ...expected_warnings import may_warn
from ...scripts import STILL
from .. import edits
from ..outside_reader import all_points, apart, in_three
from ..probes import inventory, vertices

pytestmark = may_warn(
    "now plays from an NLA track", "came without some of its textures", "has nothing to show"
)

KINDS = ("built-in", "adopted", "vrm", "rigged vrm", "portrait", "with clips", "linked")
CASES = [
    (kind, suffix, seed)
    for seed in range(int(os.environ.get("MIEN_ROUND_TRIPS", "1")))
    for number, kind in enumerate(KINDS)
    for suffix in ((".glb", ".gltf")[(number + seed) % 3 == 2], ".fbx", *[".vrm"] * ("vrm" in kind))
]
SCRIPT = (
    STILL + "<par><fap type='1' value='aa'/><expr type='joy' value='50'/><hdmv yaw='15'/></par>"
)
# A weight is kept to 0.003, of a key that moves up to 40 mm.
TOLERANCE_MM = 0.5


def edited(face, kind, suffix, chance):
    """Make some edits, and return their names."""
    possible = [edit for edit in edits.EDITS if suffix != ".vrm" or edit != edits.move]
    if kind == "linked":
        possible = [edits.resize, edits.move, edits.enlarge_head, edits.bend_neck]
    chosen = sorted(chance.sample(possible, min(5, len(possible))), key=edits.EDITS.index)
    for edit in (*[edits.keep_notes] * (kind != "linked"), *chosen):
        bpy.context.view_layer.update()
        edit(Character.require(bpy.context.scene, face), chance)
    return [edit.__name__ for edit in chosen]


def random_options(suffix, chance):
    options = {"profile": chance.choice(("used", "all"))}
    if suffix != ".vrm":
        options |= {"engine": chance.choice(("any", "godot", "unity", "unreal"))}
        options |= {"clamp": chance.random() < 0.3}
    if suffix in (".glb", ".gltf") and options["engine"] != "godot":
        options |= {"small": chance.random() < 0.4}
    return options


def stop_own_clips():
    """Take off the clip that an importer leaves playing, as one does before working on a face."""
    for obj in bpy.context.scene.objects:
        if obj.animation_data and obj.animation_data.action and "mien_controls" not in obj:
            obj.animation_data.action.use_fake_user = True
            obj.animation_data.action = None
            for bone in obj.pose.bones if obj.pose else ():
                bone.matrix_basis = bone.matrix_basis.Identity(4)


def own_clip_points(armature, name, frame):
    strip = next(
        strip for track, strip in stashed_strips(armature.animation_data) if track.name == name
    )
    before = [bone.matrix_basis.copy() for bone in armature.pose.bones]
    compat.assign(armature.animation_data, *compat.assigned(strip))
    points = all_points(frame)
    armature.animation_data.action = None
    for bone, basis in zip(armature.pose.bones, before, strict=True):
        bone.matrix_basis = basis
    return points


def thumbnail(pixels):
    """A picture of linear colours from 0 to 1, as 8 by 8 of sRGB."""
    shown = (255 * np.clip(pixels, 0, 1) ** (1 / 2.2)).astype(np.uint8)
    return np.asarray(Image.fromarray(shown).resize((8, 8), Image.Resampling.BOX), float) / 255


def texture_in_blender(material):
    node = materials.colour_texture(material)
    pixels = np.empty((*node.image.size[:][::-1], 4), "f")
    node.image.pixels.foreach_get(pixels.ravel())
    srgb = pixels[::-1, :, :3]
    linear = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    is_inverted = any(link.to_node.type == "INVERT" for link in node.outputs["Color"].links)
    return thumbnail(1 - linear if is_inverted else linear)


def texture_in_file(material):
    srgb = np.asarray(material["picture"], float)[..., :3] / 255
    linear = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return thumbnail(linear * material["colour"])


@pytest.mark.parametrize(("kind", "suffix", "seed"), CASES)
def test_the_file_is_the_character(kind, suffix, seed, open_character, tmp_path):
    chance, face = random.Random(f"{kind}{suffix}{seed}"), open_character(kind)
    scene, options = bpy.context.scene, random_options(suffix, chance)
    stop_own_clips()
    about = f"{edited(face, kind, suffix, chance)} {options}"
    character = Character.require(scene, face)
    expected = {(None, 1): all_points(1)}
    if kind == "with clips":  # Its keys are 0.8 of a frame apart, and it starts on frame 0.
        expected["Walking_A", 1 + 6.4] = own_clip_points(character.armature, "Walking_A", 6.4)
    if suffix == ".vrm":
        api.pose({"viseme_aa": 1}, face)
        expected["aa", 1] = all_points(1)
    else:
        api.bake(api.parse_fml(SCRIPT), character=face, name="Line")
        api.key({"AU45_L": 0.5}, 1, face)
        api.key({"AU45_L": 0}, 20, face)
        expected |= {("Line", frame): all_points(frame) for frame in (4, 13)}
    textures = {
        slot.material.name: texture_in_blender(slot.material)
        for obj in character.meshes
        for slot in obj.material_slots
        if slot.material and materials.colour_texture(slot.material)
    }
    (out := tmp_path / "out").mkdir()
    before, millimetre = inventory(), character.world_per_mm

    api.export(path := out / f"hero{suffix}", face, **options)

    assert inventory() == before, about
    report = in_three(path, expected)
    assert report["issues"]["numErrors"] == 0, report["issues"]["messages"][:5]
    unit = 0.01 if suffix == ".fbx" and options["engine"] == "unreal" else 1
    for (moment, points), played in zip(expected.items(), report["poses"], strict=True):
        assert apart(points, played * unit) / millimetre < TOLERANCE_MM, f"{moment} {about}"
    for name, texture in textures.items():
        assert np.abs(texture_in_file(report["materials"][name]) - texture).max() < 0.03, (
            f"{name} {about}"
        )
    if suffix != ".vrm":
        assert report["clips"]["Line"] == pytest.approx((scene.frame_end - 1) / 24, abs=1e-3)
    if kind == "with clips":
        assert report["clips"]["Walking_A"] == pytest.approx(32 / 30, abs=1e-3)
    private = (
        edits.SECRET,
        "/tmp/",
        str(tmp_path),
        "shared/",
        "mien_rig",
        "mien_character",
        "mien_vrm",
    )
    for file in out.iterdir():
        assert not [word for word in private if word.encode() in file.read_bytes()], about

    api.open_head(path)
    reopened = Character.require(bpy.context.scene)
    stop_own_clips()
    api.bake(api.parse_fml(STILL + "<fap type='1' value='aa'/>"), character=reopened.face)
    shown = [bpy.context.scene.frame_set(frame) or vertices(reopened.face) for frame in (1, 13)]
    assert np.abs(shown[1] - shown[0]).max() / reopened.world_per_mm > 1, about
