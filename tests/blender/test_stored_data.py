"""Stored data survives a change of its fields, and a newer Mien's is refused and left alone."""

import json

import bpy
import pytest

from addon import api
from addon.blender.common import stored
from addon.blender.settings.enum_numbers import emotion_number
from addon.blender.sound import decoding, sound_strips
from addon.maths import lengths
from addon.migrations import Format
from addon.model.emotions import EMOTIONS

from .probes import WINK, at_frame, inventory

pytestmark = pytest.mark.usefixtures("registered")


def change(owner, name, **fields):
    document = json.loads(owner[name]) | fields
    owner[name] = json.dumps({key: value for key, value in document.items() if value is not None})


@pytest.mark.parametrize("fields", [{"added_later": [1]}, {"mouth_lacks": None}])
def test_a_rig_with_a_field_more_or_fewer_bakes_and_rebuilds(face, fields):
    change(face, "mien_rig", **fields)
    api.bake(api.read(WINK))
    api.rig(face, sets=["visemes"])
    assert lengths(at_frame(face, 73) - at_frame(face, 1)).max() > 0.03
    assert json.loads(face["mien_rig"]).get("added_later") == fields.get("added_later")


def test_steps_run_in_order_from_the_stored_version():
    steps = (lambda old: {"b": old["a"] + 1}, lambda old: {"c": old["b"] * 10})
    format = Format("test", steps)
    assert [
        format.upgrade(*row, "it") for row in (({"a": 1}, 1), ({"b": 2}, 2), ({"c": 20}, 3))
    ] == [{"c": 20}] * 3


def test_version_1_of_a_plain_property_is_upgraded_in_memory_and_folded_when_saved(face):
    face["mien_number"], face["mien_added"] = 3, True
    document = stored.DIALOGUE.load(face)
    assert document == {"number": 3, "is_added": True, "is_music": False}
    assert face["mien_number"] == 3
    stored.DIALOGUE.save(face, document)
    assert stored.DIALOGUE.load(face) == document
    assert "mien_added" not in face


def test_every_stored_property_has_a_version_and_a_newer_one_is_left_alone(face):
    api.add_emotion("joy", 1)
    api.adopt(face, {"AU12_L": "AU12_L"})
    if decoding.HAS_SOUND:
        bpy.ops.mien.add_line(text="Ma")
    script = api.parse_fml("<emotion type='joy'/><talk>Oh</talk>")
    action = api.bake(script)
    owners = [face, face.data, face.parent, action, *sound_strips.all_in(bpy.context.scene)]
    found = [
        (owner, name)
        for owner in owners
        for name, value in owner.items()
        if name.startswith("mien") and not hasattr(value, "keys")
    ]
    assert len(found) >= 9
    before = inventory()
    for owner, name in found:
        usable, version = owner[name], json.loads(owner[name])["version"]
        change(owner, name, version=version + 1)
        newer = owner[name]
        attempts = [lambda: api.bake(script)]
        if owner in owners[:3]:
            attempts += [api.remove_rig]
        if name == "mien_rig":
            attempts += [lambda: api.rig(face), api.feature_points]
        for attempt in attempts:
            with pytest.raises(api.MienError, match="saved by a newer Mien"):
                attempt()
        assert owner[name] == newer
        assert inventory() == before
        owner[name] = usable


def test_newer_settings_are_refused_and_the_button_says_why(face):
    face.mien_character.version = 2
    with pytest.raises(api.MienError, match="'Mien Face' was saved by a newer Mien"):
        api.bake(api.read(WINK))
    with pytest.raises(RuntimeError, match="newer Mien"):
        bpy.ops.mien.bake_shot()


def test_an_emotions_number_is_its_own():
    names = [*EMOTIONS, "awe", "boredom"]
    assert len({emotion_number(name) for name in names}) == len(names)
