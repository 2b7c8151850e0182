"""Parts with no keys of their own go with a character's keys, and keys may play through drivers."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.common import meshes
from addon.maths import lengths
from addon.rigging.shapes.generate import SETS

from ...expected_warnings import may_warn
from ..outside_reader import gltf_json
from ..probes import at_frame, inventory, said, select, vertices

pytestmark = may_warn("got shape keys")

KEYS = [*SETS["visemes"], "jawOpen", "jawLeft", "eyeBlinkLeft", "eyeBlinkRight", "mouthPucker"]
PARTS = {"Teeth": "teeth", "Gums": "teeth", "Tongue": "tongue", "Lash": "lashes"}
PARTS |= dict.fromkeys(("Iris", "Pupil", "Sclera"), "eyes")


def taken_apart(face, strength=1.0):
    """A mesh for each part, of which only the skin has keys. Returns how the others should move."""
    mesh, rest = face.data, meshes.rest_points(face)
    moves = {name: strength * meshes.key_offsets(meshes.key_blocks(face)[name]) for name in KEYS}
    slots = [next((PARTS[w] for w in PARTS if w in own.name), "skin") for own in mesh.materials]
    faces = [(own.vertices[:], slots[own.material_index]) for own in mesh.polygons]
    bpy.ops.wm.read_homefile(use_empty=True)
    right = {}
    for name in dict.fromkeys(["skin", *slots]):
        own = [corners for corners, part in faces if part == name]
        used = np.unique(np.concatenate(own))
        obj = bpy.data.objects.new(name, bpy.data.meshes.new(name))
        obj.data.from_pydata(rest[used], [], [np.searchsorted(used, f).tolist() for f in own])
        bpy.context.scene.collection.objects.link(obj)
        right[obj] = {key: offsets[used] for key, offsets in moves.items()}
        if name == "skin":
            for key, own in right.pop(obj).items():
                meshes.add_key(obj, key, rest[used] + own)
        else:
            obj.parent = bpy.data.objects["skin"]
    select(skin := bpy.data.objects["skin"])
    return skin, right


def millimetres_off(right, key):
    api.pose({}, bpy.data.objects["skin"])
    rest = {obj: vertices(obj) for obj in right}
    api.pose({key: 1}, bpy.data.objects["skin"], constraints=False)
    return {
        obj.name: 1000 * float(lengths(vertices(obj) - rest[obj] - right[obj][key]).max())
        for obj in right
    }


@pytest.mark.parametrize("route", ["pose", "slider", "adopt", "add missing", "rig", "controls"])
def test_keyless_parts_go_as_far_as_the_characters_own_keys(face, registered, route):
    skin, right = taken_apart(face, strength=0.6)
    if route == "slider":
        skin.mien_sliders.AU27 = 0.1
    elif route == "adopt":
        api.adopt(skin)
    elif route in ("add missing", "rig"):
        said(api.rig, skin, only_missing=route != "rig", sets=["arkit", "visemes"])
    elif route == "controls":
        api.add_controls(skin)
    assert bool(bpy.data.objects["teeth"].data.shape_keys) == (route != "pose")
    if route == "controls":
        bpy.ops.mien.remove_controls()
    assert lengths(right[bpy.data.objects["teeth"]]["jawOpen"]).max() > 0.012
    for key in ("jawOpen", "jawLeft", "viseme_aa", "viseme_O", "mouthPucker", "eyeBlinkLeft"):
        assert max(millimetres_off(right, key).values()) < 2, key


def test_a_plain_bake_moves_the_teeth_in_blender_and_in_a_game_file(face, tmp_path):
    skin, _ = taken_apart(face)
    teeth, rest = bpy.data.objects["teeth"], vertices(bpy.data.objects["teeth"])
    assert "'teeth'" in said(api.bake, api.say("Father"), character=skin)
    assert max(lengths(at_frame(teeth, frame) - rest).max() for frame in range(1, 15)) > 0.005
    assert not bpy.data.objects["eyes"].data.shape_keys
    api.export(tmp_path / "a.glb", character=skin)
    document = gltf_json(tmp_path / "a.glb")
    played = {own["target"]["node"] for own in document["animations"][0]["channels"]}
    assert "teeth" in {document["nodes"][node]["name"] for node in played}


def test_following_keys_that_were_sculpted_or_deleted_stay_so(face):
    skin, _ = taken_apart(face)
    api.adopt(skin)
    teeth = bpy.data.objects["teeth"]
    teeth.shape_key_remove(meshes.key_blocks(teeth)["jawLeft"])
    meshes.key_blocks(teeth)["viseme_aa"].points[0].co.z = 5
    jaw = meshes.key_blocks(skin)["jawOpen"]
    before = meshes.key_offsets(meshes.key_blocks(teeth)["jawOpen"])
    jaw.points.foreach_set("co", (meshes.rest_points(skin) + meshes.key_offsets(jaw) / 2).ravel())
    api.adopt(skin)
    blocks = meshes.key_blocks(teeth)
    assert "jawLeft" not in blocks
    assert blocks["viseme_aa"].points[0].co.z == 5
    assert meshes.key_offsets(blocks["jawOpen"]) == pytest.approx(before / 2, abs=2e-4)


def test_a_part_that_a_modifier_carries_gets_no_keys(face):
    skin, _ = taken_apart(face)
    lashes = bpy.data.objects["lashes"]
    lashes.modifiers.new("On the skin", "SHRINKWRAP").target = skin
    api.pose({"eyeBlinkLeft": 1}, skin)
    assert not lashes.data.shape_keys


def test_a_prop_before_the_mouth_gets_no_keys(face):
    lips = np.array(api.feature_points(face)["8.2"].position)
    skin, _ = taken_apart(face)
    bpy.ops.mesh.primitive_cube_add(size=0.015, location=lips - [0, 0.016, 0])
    (microphone := bpy.context.object).parent = skin
    api.pose({"jawOpen": 1}, skin)
    assert not microphone.data.shape_keys


def test_checking_a_character_changes_nothing(face):
    skin, _ = taken_apart(face)
    before = inventory()
    api.check_rig(skin)
    assert inventory() == before


@pytest.mark.parametrize("by_way_of", ["KEY", "OBJECT"])
@pytest.mark.parametrize("prefix", ["", "body "])
@pytest.mark.plain_keys
def test_keys_that_play_through_drivers_get_no_warning(face, by_way_of, prefix):
    """An MMD model after Bind has its sliders on an empty mesh."""
    skin, right = taken_apart(face)
    bpy.data.batch_remove(list(right))
    sliders = bpy.data.objects.new(".placeholder", bpy.data.meshes.new("sliders"))
    bpy.context.scene.collection.objects.link(sliders)
    sliders.parent = skin
    sliders.shape_key_add(name="Basis")
    for number, name in enumerate(KEYS):
        sliders.shape_key_add(name=name, from_mix=False).value = 0
        key = meshes.key_blocks(skin)[name]
        key.name = f"{prefix}{number}" if prefix else name
        (driver := key.driver_add("value").driver).type = "SUM"
        target, is_direct = driver.variables.new().targets[0], by_way_of == "KEY"
        target.id_type, target.id = by_way_of, sliders.data.shape_keys if is_direct else sliders
        target.data_path = f'{"" if is_direct else "data.shape_keys."}key_blocks["{name}"].value'
    rest, warnings = vertices(skin), said(api.bake, api.say("Father"), character=skin)
    assert "overrid" not in warnings
    assert "nothing moves" not in warnings
    assert max(lengths(at_frame(skin, frame) - rest).max() for frame in range(1, 15)) > 0.008
