"""Eyeballs and mouths that look right only at rest are replaced, and others are left alone."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.common import materials, meshes
from addon.blender.rig.head_finding import find_head
from addon.maths import lengths, transformed
from addon.rigging.geometry.surface import Surface
from addon.rigging.geometry.views import front_view
from tools.finder.heads import open_head

from ...expected_warnings import ROUGH_HEAD, may_warn
from ..probes import FEW_SETS, said

pytestmark = [may_warn(*ROUGH_HEAD), pytest.mark.slow]


def seen(face, pose, opening):
    """Return the colours round an opening in a pose, and the name of each pixel's material."""
    found = find_head(face, None)
    keys, own = meshes.key_blocks(face), found.head.fit.openings[opening]
    points = meshes.rest_points(face) + sum(meshes.key_offsets(keys[name]) for name in pose)
    points = transformed(np.linalg.inv(found.to_local(face)), points)
    surface = Surface(points, meshes.triangles(face))
    view = front_view(surface, materials.appearance([face], True), own.middle, own.width, 100)
    names = np.array([slot.name for slot in face.material_slots])
    return view.colours, names[materials.triangle_slots(face)[view.triangles]]


@pytest.mark.parametrize("name", ["cs_mst", "cs_reggae", "cs_skatista"])
def test_parts_in_the_skins_paint_give_way_to_ones_that_work(shared, name):
    open_head(name)
    face = api.rig(sets=[*FEW_SETS, "arkit"], controls=False)
    outcomes = {own.check: own.outcome for own in api.check_rig(face)}
    for check in ("rest pose", "lid gap", "gaze", "mouth opening", "lip seal"):
        assert outcomes[check] == "passed"
    # No string of skin, and nothing of the old inside, crosses the open mouth.
    names = seen(face, ["viseme_aa"], "mouth")[1][:, 25:75]
    is_inside = np.isin(names, ["Mien Teeth", "Mien Gums", "Mien Tongue", "Mien Mouth"])
    first, last = is_inside.argmax(axis=0), len(names) - is_inside[::-1].argmax(axis=0)
    assert (is_inside.sum(axis=0) == last - first).all()
    assert (last - first).min() > 8
    # The shut eye has no white left, and one dark line.
    shades = seen(face, ["AU45_L"], "eye.L")[0][25:75, 30:70].mean(axis=2)
    assert shades.max() < 1.25 * np.median(shades)
    is_line = shades < 0.4 * np.median(shades)
    assert (np.diff(is_line * 1, axis=0, prepend=0).clip(0).sum(axis=0) == 1).mean() > 0.9


def test_remove_puts_the_old_parts_back(shared):
    open_head("cs_mst")
    before = {obj.name: meshes.rest_points(obj) for obj in bpy.data.objects if obj.type == "MESH"}
    assert not said(api.remove_rig, face := api.rig(sets=["visemes"], controls=False))
    assert meshes.rest_points(face) == pytest.approx(before[face.name], abs=1e-5)
    assert not [name for name in face.vertex_groups.keys() if name.startswith("part")]  # noqa: SIM118


def test_eyeballs_that_the_users_own_key_turns_are_kept(shared):
    open_head("cs_clubber")
    found = find_head(None, None)
    face, ball = found.face, np.concatenate([own.vertices for own in found.head.eyeballs.values()])
    before, is_ball = meshes.rest_points(face), np.isin(found.rows[face], ball)
    meshes.add_key(face, "Look", before + np.outer(is_ball, [1e-3, 0, 0]))
    api.rig(face, sets=["visemes"], controls=False)
    assert (meshes.rest_points(face)[: len(before)] == before)[is_ball].all()
    assert "Mien lids" not in face.vertex_groups


def test_parts_that_an_artist_painted_in_the_skins_picture_are_kept(shared):
    open_head("valid_black_f1")
    assert "mien_original_mesh" not in api.rig(sets=["visemes"], controls=False)


def test_a_stuck_on_picture_of_an_eye_gets_lids_and_the_teeth_stay(shared):
    open_head("pm_elf")
    face = api.rig(sets=FEW_SETS, controls=False)
    assert "Mien Teeth" not in face.data.materials
    rest, shut = (seen(face, pose, "eye.L")[0][40:60, 35:65] for pose in ([], ["AU45_L"]))
    assert (rest[..., 2] > rest[..., 0]).mean() > 0.3
    assert not (shut[..., 2] > shut[..., 0] + 0.05).any()


def test_a_stuck_on_eye_shuts_to_a_line_in_its_pupils_colour(shared):
    open_head("crimsom")
    face = api.rig(sets=FEW_SETS, controls=False)
    found, shades = find_head(face, None), []
    for pose in ({}, {"AU45": 1}):
        api.pose(pose)
        points = np.vstack([*map(meshes.evaluated_points, found.objects)])
        surface = Surface(
            transformed(found.head.placement.to_face, points),
            meshes.geometry(found.objects).triangles,
        )
        lids = found.head.lids["L"]
        view = front_view(surface, materials.appearance(found.objects), lids.middle, 60, 200)
        shades.append(view.colours)
    white, dark = ([(lengths(own - to) < 0.15).sum() for own in shades] for to in (1, 0))
    assert white[1] < 0.01 * white[0]
    assert dark[1] > 5 * white[1] + 100


def test_a_doubtful_face_that_mediapipe_sees_too_is_rigged_without_asking(shared):
    open_head("cs_ancap")
    assert "Mien Eyes" in api.rig(sets=["visemes"], controls=False).data.materials


def test_lips_that_smile_at_rest_are_level_when_pursed(shared):
    open_head("cs_mst")
    face = api.rig(sets=["visemes"], controls=False)
    found = find_head(face, None)
    marks = [found.head.feature_vertices[name] for name in ("8.3", "8.4", "2.2", "2.3")]
    moves = meshes.key_offsets(meshes.key_blocks(face)["viseme_U"])[found.sources[marks]]
    rest = found.head.points[marks, 2]
    pursed = rest + (moves @ np.linalg.inv(found.to_local(face))[:3, :3].T)[:, 2]
    before, after = (z[:2].mean() - z[2:].mean() for z in (rest, pursed))
    assert before > 3
    assert abs(after) < 0.6 * before


def test_a_stuck_on_eye_leaves_none_of_the_paint_under_it_in_a_blink(shared):
    open_head("cs_et")
    face = api.rig(sets=FEW_SETS, controls=False)
    rest, shut = (seen(face, pose, "eye.L")[0] for pose in ([], ["AU45_L"]))
    before, after = ((own[..., 0] > own[..., 1] + 0.2).mean() for own in (rest, shut))
    assert before > 0.3
    assert after < 0.01
