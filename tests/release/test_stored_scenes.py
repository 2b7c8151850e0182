"""Every format that a release could store opens today, and work on it carries on as it did."""

import json
import re
import shutil

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender import upgrade
from addon.blender.common import compat
from addon.blender.rig import control_rig

from ..blender.outside_reader import gltf_json
from ..blender.probes import said
from . import store_scenes
from .conftest import LATEST

pytestmark = [
    pytest.mark.usefixtures("registered"),
    pytest.mark.parametrize("release", [LATEST], indirect=True),
]


def millimetres_apart(expected):
    return 1000 * np.abs(store_scenes.points() - expected).max()


@pytest.mark.parametrize("make", [*store_scenes.OWN, *store_scenes.OF_SAMPLES])
def test_a_scene_plays_and_carries_on_as_in_the_release(scenes, make, request, monkeypatch):
    # A bake without controls turned the head alone, where controls give the neck a share.
    monkeypatch.setattr(control_rig, "_NECK_SHARE", 0.0)
    if make in store_scenes.OF_SAMPLES:
        request.getfixturevalue("shared")
    then = np.load(scenes / f"{make.__name__}.npz")
    assert np.ptp(then["saved"], axis=0).max() > 0.003, "the stored animation moves"
    api.open_head(scenes / f"{make.__name__}.blend")
    assert millimetres_apart(then["saved"]) < 0.001
    store_scenes.carry_on(make.__name__)
    assert millimetres_apart(then["carried_on"]) < 0.01


def test_a_stored_mirror_and_mesh_come_back_unless_they_are_worked_on_after_opening(scenes):
    for is_painted in (False, True):
        api.open_head(scenes / "repaired.blend")
        face = bpy.data.objects["Mien Face"]
        if is_painted:
            face.data.attributes.new("Freckles", "FLOAT", "POINT")
        said(api.remove_rig, face)
        assert face.modifiers["Mirror"].show_viewport != is_painted
        assert ("Freckles" in face.data.attributes) == is_painted


def test_the_scenes_and_files_hold_every_format_of_the_release(
    release, stored, scenes, shared, monkeypatch
):
    monkeypatch.setattr(upgrade, "after_opening", lambda scene: None)  # They are read as stored.
    wanted = set(
        re.findall(r'Format\(\s*"(mien[-_]\w+)"', (release / "addon/migrations.py").read_text())
    )
    found = {json.loads(path.read_text()).get("format") for path in stored.rglob("[!sp]*.json")}
    for path in (*stored.glob("*.blend"), *scenes.glob("*.blend")):
        bpy.ops.wm.open_mainfile(filepath=str(path))
        owners = (*bpy.data.user_map(), *compat.strips_of(bpy.context.scene))
        found |= {name for owner in owners for name in owner.keys()}  # noqa: SIM118
    assert len(wanted) > 20
    assert not wanted - found


def test_a_vrm_that_was_named_by_its_path_is_taken_in_and_no_longer_needed(
    scenes, shared, tmp_path
):
    """The release's file is out of reach, as on another computer, and a copy lies beside it."""
    (source := scenes / "avatar.vrm").rename(beside := tmp_path / "avatar.vrm")
    try:
        api.open_head(shutil.copy(scenes / "vrm.blend", tmp_path))
        api.save_blend(tmp_path / "upgraded.blend")
    finally:
        beside.rename(source)
    api.open_head(tmp_path / "upgraded.blend")
    api.export(tmp_path / "out.vrm", have_permission=True)
    now, then = (gltf_json(path)["extensions"]["VRM"] for path in (tmp_path / "out.vrm", source))
    assert now["meta"]["title"] == then["meta"]["title"]
    assert len(now["humanoid"]["humanBones"]) == len(then["humanoid"]["humanBones"])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "plain.blend"), compress=False)
    assert str(source).encode() not in (tmp_path / "plain.blend").read_bytes()
