"""Stylised, coarse and scanned heads, and their parts."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import meshes
from addon.blender.rig.head_finding import find_head
from addon.maths import lengths, transformed
from addon.rigging import detection
from addon.rigging.geometry.bvh import SurfaceBVH
from addon.rigging.geometry.surface import Surface
from tools.finder.heads import open_head

from ...expected_warnings import ROUGH_HEAD, may_warn
from ..probes import FEW_SETS, Probe, in_face_space, said, vertices, with_material

pytestmark = may_warn(*ROUGH_HEAD, "kept your own keys")


def rigged(name, **options):
    open_head(name)
    return api.rig(sets=FEW_SETS, **options)


def failed_checks(face):
    return {own.check for own in api.check_rig(face) if own.passed is False} - {"channels"}


def parts_of(face):
    return Character.require(bpy.context.scene, face).rig_data.parts


def test_an_anime_face_is_found_where_its_artists_keys_move(shared):
    face = rigged("vroid")
    blocks = meshes.key_blocks(face)
    for ours, theirs in (("AU45_L", "Fcl_EYE_Close_L"), ("viseme_U", "Fcl_MTH_U")):
        travels = (lengths(meshes.key_offsets(blocks[name])) ** 2 for name in (ours, theirs))
        one, other = (np.average(meshes.rest_points(face), 0, travel) for travel in travels)
        assert lengths(one - other) < 0.015
    probe = Probe(face)
    assert probe.rest[probe.vertex["3.1"], 2] - probe.rest[probe.vertex["3.3"], 2] > 15
    assert not failed_checks(face) & {"lid gap", "lip seal", "showing through", "symmetry"}
    assert {"upper_teeth", "lower_teeth", "tongue"} <= {role for *_, role in parts_of(face)}


@pytest.mark.parametrize("name", ["crimsom", "kaykit_rogue"])
def test_stuck_on_eyes_blink_to_a_line_and_a_stuck_on_nose_stays(shared, name):
    face = rigged(name)
    head, probe = (found := find_head(face, None)).head, Probe(face)
    (eye,) = (piece for piece in head.cutouts if piece.name == "eye.L")
    own = np.isin(found.rows[face], eye.vertices)
    assert np.ptp(probe.posed({"AU45_L": 1})[own, 2]) < 0.2 * np.ptp(probe.rest[own, 2])
    assert not probe.moves({"AU45_L": 1})[probe.rest[:, 0] < 0].any()
    nose = np.argmin(np.where(probe.rest[:, 2] < 0, probe.rest[:, 1], np.inf))
    assert lengths(probe.moves({"AU27": 1})[nose]) < 0.01
    assert not failed_checks(face)


def test_suzanne_is_found_however_she_is_turned():
    open_head("suzanne")
    face = bpy.context.object
    face.rotation_euler.z, face.scale = 2.0, (0.1, 0.1, 0.1)
    api.rig(sets=FEW_SETS, keep_mesh=True)
    points, rest = api.feature_points(), meshes.rest_points(face)
    assert rest[points["2.2"].vertex] == pytest.approx([0, -0.74, -0.7], abs=0.1)
    assert rest[points["3.1"].vertex] == pytest.approx([0.35, -0.77, 0.38], abs=0.08)
    assert not failed_checks(face)


def test_a_head_that_is_turned_on_its_plinth_is_found(shared):
    probe = Probe(rigged("wreath_bust"))
    near = np.abs(probe.rest - [0, 0, -40]).max(axis=1) < 70
    assert probe.rest[probe.vertex["9.3"], 1] < probe.rest[near, 1].min() + 3


def test_a_mannequin_is_refused(shared):
    with pytest.raises(api.NoFaceError):
        rigged("faceless")


def test_a_refusal_says_so_if_the_characters_own_keys_work(shared, monkeypatch):
    monkeypatch.setattr(detection.finder, "SURE", 1.1)
    with pytest.raises(api.NoFaceError, match="own shape keys already work"):
        rigged("crimsom")


def test_a_painted_face_is_given_geometry_which_remove_takes_back(shared):
    with pytest.raises(api.MienError, match="Keep Mesh"):
        open_head("kenney_zombie")
        api.rig(sets=FEW_SETS, keep_mesh=True)
    (face,) = (obj for obj in bpy.data.objects if obj.type == "MESH")
    before, name, groups = meshes.rest_points(face), face.data.name, face.vertex_groups.keys()
    api.rig(sets=FEW_SETS)
    assert len(face.data.vertices) > 2 * len(before)
    assert "lid gap" not in failed_checks(face)
    assert meshes.get_weights(face, groups).sum(axis=0) == pytest.approx(1, abs=0.01)
    assert not said(api.remove_rig)
    assert (meshes.rest_points(face) == before).all()
    assert face.data.name == name


@pytest.mark.parametrize("name", ["valid_black_f1", "rocketbox"])
def test_a_real_face_whose_vertices_are_not_twins_moves_evenly(shared, name):
    open_head(name)
    assert "symmetry" not in failed_checks(api.rig(sets=["arkit"]))


def test_lower_teeth_that_are_one_piece_with_the_tongue_stay_with_the_jaw(shared):
    face, teeth = rigged("valid_black_f1"), bpy.data.objects["h_TeethDown"]
    rest = in_face_space(face, teeth)
    api.pose({"viseme_TH": 1})
    forward = rest[:, 1] - in_face_space(face, teeth)[:, 1]
    assert forward[rest[:, 1] < rest[:, 1].min() + 1].max() < 1
    assert forward.max() > 8
    assert not failed_checks(face)  # Its pose scales it a hundredfold, which once misled the check.


def test_teeth_and_a_tongue_in_the_skins_own_mesh_are_seen(shared):
    roles = {role for *_, role in parts_of(rigged("rocketbox"))}
    assert {"upper_teeth", "lower_teeth", "tongue"} <= roles
    assert not any("Mien" in material.name for material in bpy.data.materials)


def _box(name, face, centre, size):
    to_world = Character.require(bpy.context.scene, face).to_world
    bpy.ops.mesh.primitive_cube_add(size=1)
    bpy.ops.object.modifier_add(type="SUBSURF")
    box = bpy.context.object
    box.modifiers[0].subdivision_type, box.modifiers[0].levels = "SIMPLE", 3
    bpy.ops.object.modifier_apply(modifier=box.modifiers[0].name)
    box.name, points = name, transformed(to_world, meshes.rest_points(box) * size + centre)
    box.data.vertices.foreach_set("co", points.ravel())
    box.data.update()
    return box


def test_glasses_and_a_fringe_stay_still_until_the_user_says_otherwise(face, registered):
    glasses = _box("Glasses", face, [0, -27, 2], [120, 3, 34])
    fringe = _box("Fringe", face, [25, -24, 40], [10, 3, 70])
    api.rig(face, sets=FEW_SETS)
    assert not glasses.data.shape_keys
    assert not fringe.data.shape_keys
    assert ["Fringe", "", "head"] in parts_of(face)
    bpy.ops.mien.set_part(part="Fringe", taken_for="head", role="SKIN")
    assert ["Fringe", "", "skin"] in parts_of(face)
    assert "AU01_L" in meshes.key_blocks(fringe)
    api.set_part(fringe, "auto")
    assert not meshes.key_offsets(meshes.key_blocks(fringe)["AU01_L"]).any()


def test_a_part_can_be_chosen_by_its_material(face):
    tongue = with_material(face, "Tongue")
    assert lengths(Probe(face).moves({"AU19": 1})[tongue]).max() > 10
    api.set_part(face, "head", material="Mien Tongue")
    assert not Probe(face).moves({"AU19": 1, "AU27": 1})[tongue].any()
    with pytest.raises(api.MienError, match="did you mean 'tongue'"):
        api.set_part(face, "tonge")


def test_the_bones_can_be_chosen(face):
    api.set_bones(face, head="neck", eye_left="eye.R", eye_right="eye.L")
    api.pose({"head_yaw": 30})
    bones = face.parent.pose.bones
    turns = [
        bones[name].matrix @ bones[name].bone.matrix_local.inverted() for name in ("neck", "head")
    ]
    assert [turn.to_quaternion().angle for turn in turns] == pytest.approx(
        [np.radians(30)] * 2, abs=1e-3
    )
    api.set_bones(face, head="")
    assert Character.require(bpy.context.scene, face).bones["head"] == bones["head"]
    with pytest.raises(api.MienError, match="did you mean 'head'"):
        api.set_bones(face, head="haed")


def test_a_coarse_real_lid_shuts_evenly_and_the_check_sees_saw_teeth(shared):
    face = rigged("rocketbox")
    assert not failed_checks(face) & {"lid gap", "lid shape", "smile"}
    key = meshes.key_blocks(face)["AU45_L"]
    points, travel = meshes.coordinates(key.points), lengths(meshes.key_offsets(key))
    moving = np.flatnonzero(travel > 0.3 * travel.max())
    every_other = moving[np.argsort(points[moving, 0])][::2]
    points[every_other] -= 0.5 * meshes.key_offsets(key)[every_other]
    key.points.foreach_set("co", points.ravel())
    assert "lid shape" in failed_checks(face)


def test_real_carved_eyes_on_a_kept_mesh_move_a_little_with_the_gaze(shared):
    open_head("nefertiti")
    face = api.rig(sets=FEW_SETS, keep_mesh=True)
    moves = Probe(face).moves({"gaze_yaw": 25})
    assert 0.7 < moves[:, 0].max() < 4
    assert "movement" not in failed_checks(face)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_shut_lid_lies_where_the_scanned_blink_has_it(shared, seed):
    """Blinks are chosen by the check of the lids' shape, so this judges them by something else."""
    folder = shared / "heads" / "ict_facekit"
    api.open_head(folder / "generic_neutral_mesh.obj")
    face, stored = bpy.context.scene.objects[0], np.load(folder / "ict_facekit.npz")
    identities = stored["identity_deltas"].astype(float)
    shape = np.tensordot(np.random.default_rng(seed).normal(size=len(identities)), identities, 1)
    rest = meshes.rest_points(face) + shape
    face.data.vertices.foreach_set("co", rest.astype("f").ravel())
    api.rig(face, sets=["arkit"])
    theirs = stored["expression_deltas"][list(stored["expression_names"]).index("eyeBlink_L")]
    ours = meshes.key_offsets(meshes.key_blocks(face)["eyeBlinkLeft"])
    triangles = meshes.triangles(face)
    skin = triangles[(stored["vertex_part"] == 0)[triangles].all(axis=1)]
    lid = (lengths(theirs) > 0.3 * lengths(theirs).max()) & (stored["vertex_part"] == 0)
    gaps = SurfaceBVH(rest + theirs, skin).anchors((rest + ours)[lid]).gaps
    open_gaps = SurfaceBVH(rest + theirs, skin).anchors(rest[lid]).gaps
    assert np.percentile(gaps, 90) < 0.7 * np.percentile(open_gaps, 90)


def test_the_check_sees_a_lopsided_smile_on_a_real_head_whose_keys_were_mirrored(shared):
    api.open_head(shared / "heads" / "crimsom" / "Crimsom.vrm")
    face = api.rig(sets=["facs"])
    assert "symmetry" not in failed_checks(face)
    key = meshes.key_blocks(face)["AU12_L"]
    key.points.foreach_set("co", (meshes.rest_points(face) + meshes.key_offsets(key) / 2).ravel())
    assert "symmetry" in failed_checks(face)


def test_a_stuck_on_zigzag_opens_as_an_oval_and_thins_on_p(shared):
    open_head("pm_pickle")
    face = api.rig(sets=["visemes"])
    head = (found := find_head(face, None)).head
    (mouth,) = (own for own in head.cutouts if own.name == "mouth")
    triangles = head.placement.surface.triangles
    own = triangles[np.isin(triangles[:, 0], mouth.vertices)]

    def columns(pose):
        api.pose(pose)
        points = head.points.copy()
        for obj, rows in found.rows.items():
            points[rows] = transformed(head.placement.to_face, vertices(obj))
        low, high = points[mouth.vertices].min(axis=0), points[mouth.vertices].max(axis=0)
        x, z = np.linspace(low[0], high[0], 21)[2:-2], np.linspace(low[2], high[2], 200)
        heights = Surface(points, own).bvh.from_the_front(x, z)[..., 2]
        return np.nanmax(heights, axis=1), np.nanmin(heights, axis=1)

    (top, bottom), opened, shut = columns({}), columns({"viseme_aa": 1}), columns({"viseme_PP": 1})
    assert np.ptp(top + bottom) > 2 * np.ptp(np.add(*opened))
    assert np.subtract(*opened)[8] > 1.5 * (top - bottom)[8]
    assert np.subtract(*shut).mean() < 0.6 * (top - bottom).mean()


@pytest.mark.parametrize("name", ["quat_orc", "quat_yeti"])
def test_an_earring_or_a_tuft_is_no_brow(shared, name):
    open_head(name)
    assert not find_head(api.rig(sets=["visemes"]), None).head.is_stuck_on("brow")
