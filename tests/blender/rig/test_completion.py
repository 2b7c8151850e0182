"""Rig Head gives a head the lids, eyeballs and mouth that it lacks, and Remove takes them back."""

from dataclasses import replace

import bpy

# isort: split
import bmesh
import numpy as np
import pytest
from mathutils import Matrix

from addon import api
from addon.blender.common import materials, meshes
from addon.blender.rig import build, completion
from addon.blender.rig.head_finding import find_head
from addon.maths import lengths, transformed
from addon.model.feature_points import TWIN
from addon.rigging.anatomy import proxy
from addon.rigging.anatomy.template import template
from addon.rigging.geometry.surface import Surface
from addon.rigging.geometry.views import front_view
from tools.benchmark_sealed import Truth
from tools.finder.heads import open_head

from ...expected_warnings import ROUGH_HEAD, may_warn
from ..probes import FEW_SETS, Probe, inventory, said, select, vertices, with_material
from .casts import apply, painted_cast

pytestmark = may_warn(*ROUGH_HEAD)
BLINK = {"AU45_L": 1, "AU45_R": 1}


@pytest.fixture
def cast():
    face = painted_cast()
    face.data.shade_smooth()
    face.vertex_groups.new(name="Mine").add(range(len(face.data.vertices)), 0.5, "REPLACE")
    meshes.add_key(face, "Own", meshes.rest_points(face) * [1.1, 1, 1])
    return face


def seen(face, height=-35.0):
    """Return the colours that show from the front, and the name of each pixel's material."""
    surface = Surface(vertices(face), meshes.triangles(face))
    view = front_view(surface, materials.appearance([face]), np.array([0, 0, height]), 110, 330)
    names = np.array([slot.name for slot in face.material_slots])
    return view, names[materials.triangle_slots(face)[view.triangles]]


def test_a_painted_face_looks_as_it_did_and_then_blinks_looks_and_speaks(cast):
    before = seen(cast)[0].colours
    assert not said(api.rig, cast, sets=["facs", "visemes", "arkit"])
    rest, names = seen(cast)
    assert (lengths(rest.colours - before) > 0.15).mean() < 0.003
    assert not np.isin(names, ["Mien Teeth", "Mien Mouth"]).any()

    is_ball = np.isin(meshes.triangles(cast)[:, 0], np.flatnonzero(group(cast, "part: eye")))
    eyes = is_ball[rest.triangles]
    assert eyes.sum() > 1500
    api.pose(BLINK)
    shut = seen(cast)[0]
    assert not is_ball[shut.triangles].any()
    skin = np.median(before[150:170], axis=(0, 1))
    assert (lengths(shut.colours[eyes] - skin) < 0.2).mean() > 0.7

    def iris():
        view = seen(cast)[0]
        return np.nonzero(is_ball[view.triangles] & (view.colours.mean(axis=2) < 0.4))[1].mean() / 3

    api.pose({})
    ahead = iris()
    for pose in ({"eyeLookOutLeft": 1, "eyeLookInRight": 1}, {"gaze_yaw": 25}):
        api.pose(pose)
        assert 2.5 < abs(iris() - ahead) < 9
    api.pose({"viseme_aa": 1})
    assert {"Mien Teeth", "Mien Mouth"} <= set(seen(cast)[1].ravel())
    api.pose({"viseme_PP": 1})
    assert not np.isin(seen(cast)[1], ["Mien Teeth", "Mien Mouth"]).any()


def group(face, name):
    return meshes.get_weights(face, [name])[0]


def test_numbers_weights_keys_uvs_and_normals_survive(cast):
    def normals():
        by_vertex = np.zeros((len(cast.data.vertices), 3))
        corners = [loop.vertex_index for loop in cast.data.loops]
        by_vertex[corners] = [normal.vector for normal in cast.data.corner_normals]
        return by_vertex

    before, facing = meshes.rest_points(cast), normals()
    api.rig(cast, sets=FEW_SETS)
    after = meshes.rest_points(cast)
    is_same = (after[: len(before)] == before).all(axis=1)
    assert is_same[np.abs(before[:, 2] + 5) > 15].all()
    assert np.quantile(lengths(normals()[: len(before)] - facing)[is_same], 0.97) < 0.02
    assert group(cast, "Mine") == pytest.approx(0.5)
    own = meshes.key_offsets(meshes.key_blocks(cast)["Own"])
    is_clear = (np.abs(after[:, 2] + 35) < 12) | (after[:, 2] > 15)
    is_clear[with_material(cast, "Mien")] = False
    assert own[is_clear, 0] == pytest.approx(0.1 * after[is_clear, 0], abs=1e-3)
    corners = np.array([loop.vertex_index for loop in cast.data.loops])
    across = (materials.uvs(cast)[:, 0] - 0.5) * 260
    assert across[is_clear[corners]] == pytest.approx(
        after[corners[is_clear[corners]], 0], abs=0.01
    )


def test_keep_mesh_adds_no_vertex_and_a_rebuild_adds_no_more(cast):
    count = len(cast.data.vertices)
    assert "without Keep Mesh" in said(api.rig, cast, sets=FEW_SETS, keep_mesh=True)
    assert len(cast.data.vertices) == count
    completed = len(api.rig(cast, sets=FEW_SETS).data.vertices)
    assert completed > count
    assert group(cast, "eye.L")[group(cast, "part: eye") == 0].max() == 0
    assert len(api.rig(cast, sets=FEW_SETS).data.vertices) == completed


def everything():
    return inventory(), bpy.data.materials.keys(), bpy.data.images.keys()


def test_remove_leaves_nothing_behind_and_nor_does_a_failure(cast, monkeypatch):
    before = everything()
    api.rig(cast, sets=FEW_SETS)
    assert not said(api.remove_rig)
    assert everything()[1:] == before[1:]
    assert everything()[0][1] == before[0][1]
    assert cast.vertex_groups.keys() == ["Mine"]
    before = everything()
    monkeypatch.setattr(build, "generate", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        api.rig(cast, sets=FEW_SETS)
    assert everything() == before


def test_remove_gives_back_the_old_mesh_with_later_edits(cast):
    before, faces = meshes.rest_points(cast), [face.vertices[:] for face in cast.data.polygons]
    uvs, ends = materials.uvs(cast), cast.data.edges[7].key
    api.rig(cast, sets=FEW_SETS)
    mesh, rest = cast.data, meshes.rest_points(cast)
    mesh.transform(Matrix.Scale(2, 4), shape_keys=True)
    mesh.uv_layers.new(name="Second").uv.foreach_set("vector", (materials.uvs(cast) / 2).ravel())
    reds = np.column_stack([rest[:, 0] > 0, np.ones((len(rest), 3))])
    mesh.color_attributes.new("Blush", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", reds.ravel()
    )
    for edge in mesh.edges:
        edge.use_seam = ends[0] in edge.vertices
    cast.vertex_groups.new(name="Later").add([3], 0.25, "REPLACE")
    meshes.add_key(cast, "Later", 2 * rest + [0, 0, 1]).value = 0.5
    mesh.materials.append(bpy.data.materials.new("Later"))
    assert not said(api.remove_rig, cast, sculpted_too=True)

    mesh = cast.data
    assert [face.vertices[:] for face in mesh.polygons] == faces
    assert meshes.rest_points(cast) == pytest.approx(2 * before, abs=1e-3)
    assert meshes.values_of(mesh.attributes["Second"]) == pytest.approx(uvs / 2)
    assert (meshes.values_of(mesh.attributes["Blush"])[:, 0] == (rest[: len(before), 0] > 0)).all()
    assert mesh.edges[7].use_seam
    assert cast.vertex_groups.keys() == ["Mine", "Later"]
    assert np.flatnonzero(group(cast, "Later")).tolist() == [3]
    keys = meshes.key_blocks(cast)
    assert [*keys] == ["Basis", "Own", "Later"]
    assert meshes.key_offsets(keys["Own"])[:, 0] == pytest.approx(0.2 * before[:, 0], abs=1e-3)
    assert keys["Later"].value == 0.5
    assert mesh.materials.keys() == ["Paint", "Later"]


def test_a_mesh_whose_faces_were_changed_since_is_kept(cast):
    api.rig(cast, sets=FEW_SETS)
    editable = bmesh.new()
    editable.from_mesh(cast.data)
    bmesh.ops.poke(editable, faces=[next(iter(editable.faces))])
    editable.to_mesh(cast.data)
    count = len(cast.data.vertices)
    assert "keeps its added geometry" in said(api.remove_rig, cast, sculpted_too=True)
    assert len(cast.data.vertices) == count


def test_drivers_that_read_the_faces_own_keys_go_on_working(cast):
    bpy.ops.object.empty_add()
    driver = (empty := bpy.context.object).driver_add("location", 0).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = (
        "KEY",
        cast.data.shape_keys,
        'key_blocks["Own"].value',
    )
    for step, value in (
        (lambda: api.rig(cast, sets=FEW_SETS), 0.3),
        (lambda: api.remove_rig(cast), 0.6),
    ):
        assert not said(step)
        meshes.key_blocks(cast)["Own"].value = value
        bpy.context.view_layer.update()
        assert empty.location.x == pytest.approx(value)


def test_a_subdivided_surface_stays_where_it_was(cast):
    smoothing, count = cast.modifiers.new("Smooth", "SUBSURF"), len(cast.data.vertices)
    before = vertices(cast)
    assert "subdivision" in said(api.rig, cast, sets=FEW_SETS)
    moves = lengths(vertices(cast)[: len(before)] - before)
    assert moves[np.abs(before[:, 2] + 5) > 15].max() < 1e-3
    api.remove_rig(cast)
    assert smoothing.show_render
    assert len(cast.data.vertices) == count
    assert vertices(cast) == pytest.approx(before)


@pytest.mark.slow
def test_a_real_coarse_upper_lip_is_not_taken_for_the_lining(shared):
    open_head("coarse_head")
    face = api.rig(sets=["visemes"], keep_mesh=True)
    head = find_head(face, None).head
    above_the_lip = head.lips.middle + [5, -99, 12], (0, 1, 0)
    api.rig(face, sets=["visemes"])
    after = meshes.geometry([face])
    surface = Surface(transformed(head.placement.to_face, after.points), after.triangles)
    assert surface.bvh.place(*above_the_lip) == pytest.approx(
        head.skin.bvh.place(*above_the_lip), abs=1
    )


@pytest.mark.slow
def test_a_real_cartoons_lips_part_cleanly(shared):
    open_head("kaykit_rogue")
    face = api.rig(sets=["visemes"], controls=False)
    probe, lining = Probe(face), with_material(face, "Mien Mouth")
    rim = np.intersect1d(lining, with_material(face, face.material_slots[0].name))
    rim = rim[np.abs(probe.rest[rim, 0]) < 0.3 * np.ptp(probe.rest[rim, 0])]
    drops = -probe.moves({"viseme_aa": 1})[rim[np.argsort(probe.rest[rim, 0])], 2]
    assert (np.ptp(drops.reshape(-1, 2), axis=1) > 0.6 * drops.max()).all()


@pytest.mark.slow
def test_real_uneven_lips_that_touch_do_not_trade_their_motion(shared):
    open_head("smplx_neutral")
    (face,) = bpy.data.objects
    bpy.context.view_layer.objects.active = face
    face.modifiers.new("Fewer", "DECIMATE").ratio = 0.6
    bpy.ops.object.modifier_apply(modifier="Fewer")
    probe, head = Probe(api.rig(sets=["facs"], keep_mesh=True)), find_head(face, None).head
    drops = -probe.moves({"AU27": 1})[find_head(face, None).sources[head.placement.is_skin], 2]
    in_middle = (head.lips.distance < 3) & (np.abs(head.skin.points[:, 0]) < 8)
    upper, lower = (drops[in_middle & (head.fit.sides == side)] for side in (1, -1))
    assert upper.max() < 0.3 * lower.min()


def test_the_check_sees_a_dead_gaze_a_sealed_mouth_and_a_changed_rest_pose(cast):
    def findings():
        return {own.check: own for own in api.check_rig(cast)}

    api.rig(cast, sets=FEW_SETS, keep_mesh=True)
    assert findings()["mouth opening"].outcome == "failed"
    assert "without Keep Mesh" in findings()["mouth opening"].summary
    api.rig(cast, sets=FEW_SETS)
    found = findings()
    assert all(found[check].passed for check in ("rest pose", "lid gap", "gaze", "mouth opening"))
    old = cast["mien_original_mesh"].uv_layers[0].uv
    old.foreach_set("vector", (np.array([one.vector for one in old]) + [0, 0.03]).ravel())
    assert findings()["rest pose"].outcome == "failed"
    cast.vertex_groups.remove(cast.vertex_groups["eye.L"])
    assert findings()["gaze"].outcome == "failed"


@pytest.mark.slow
def test_a_dense_face_gets_the_same_shapes_through_its_proxy(bare_face, monkeypatch):
    landmarks = {"points": template().landmarks}
    select(bare_face)
    apply("SUBSURF", subdivision_type="SIMPLE", levels=1)

    def shapes():
        api.rig(bare_face, landmarks, sets=["visemes", "facs"], controls=False)
        probe = Probe(bare_face)
        return [probe.moves(pose) for pose in ({"viseme_aa": 1}, {"AU12": 1}, {"AU04": 1})]

    monkeypatch.setattr(proxy, "DENSE", 10**9)
    exact = shapes()
    monkeypatch.setattr(proxy, "DENSE", 1000)
    for own, theirs in zip(shapes(), exact, strict=True):
        assert 0 < np.linalg.norm(own - theirs) < 0.05 * np.linalg.norm(theirs)
    assert all(own.passed for own in api.check_rig() if own.check in ("lid gap", "lip seal"))


def test_dark_glasses_that_are_part_of_the_skin_are_not_cut_and_do_not_blink():
    face = api.rig(painted_cast(has_sunglasses=True), sets=FEW_SETS)
    assert "Mien Eyes" not in face.data.materials
    assert "Mien Teeth" in face.data.materials
    rest = seen(face)[0].colours
    api.pose(BLINK | {"AU06": 1})
    is_lens = rest.max(axis=2) < 0.1
    assert (seen(face)[0].colours[is_lens].max(axis=1) < 0.1).mean() > 0.98
    outcomes = {own.check: own.outcome for own in api.check_rig(face)}
    assert outcomes["channels"] == outcomes["movement"] == "passed"
    assert outcomes["lid gap"] == "not measured"


@pytest.mark.parametrize("outfit", ["hat", "glasses"])
def test_what_is_fused_to_the_skin_stays_still_and_lends_the_lids_no_colour(shared, outfit):
    def green():
        colours = seen(face, 10)[0].colours
        return colours[..., 1] > colours[..., 0] + 0.15

    face = api.rig(Truth("built_in").sealed(4000, outfit), sets=["facs"])
    rest, worn = seen(face, 10)[0].colours, green()
    assert worn.sum() > 1000
    api.pose(BLINK | {"AU04": 1, "AU06": 1, "AU09": 1})
    assert (green() != worn).sum() < 0.02 * worn.sum()
    assert (lengths(seen(face, 10)[0].colours - rest) > 0.15).sum() > 1500


def test_painted_teeth_keep_their_height_as_the_jaw_drops_and_are_covered_on_p():
    def teeth():
        view, names = seen(face)
        return (view.colours[190:, 150:180].min(axis=2) > 0.9).sum() / 30 / 3, names[190:, 165]

    face = api.rig(painted_cast(grins=True), sets=["visemes"])
    rest = teeth()[0]
    assert rest > 7
    api.pose({"viseme_aa": 1})
    height, names = teeth()
    assert height == pytest.approx(rest, abs=1.5)
    assert np.isin(names, ["Mien Mouth", "Mien Tongue"]).sum() > 3 * 8
    api.pose({"viseme_PP": 1})
    assert teeth()[0] < 1


def test_both_eyes_shut_though_one_is_traced_too_small(shared):
    open_head("bunny")
    face = api.rig(sets=FEW_SETS)
    points = Probe(face).rest
    marks = Probe(face).vertex
    left, right = (
        points[marks[a], 2] - points[marks[b], 2] for a, b in (("3.1", "3.3"), ("3.2", "3.4"))
    )
    assert right == pytest.approx(left, rel=0.1)


def test_a_cut_faces_landmarks_rig_it_again_and_rig_the_mesh_as_it_came(cast, tmp_path):
    first = Probe(api.rig(cast, sets=FEW_SETS))
    api.save_landmarks(path := tmp_path / "points.json", cast)
    assert Probe(api.rig(cast, path, sets=FEW_SETS)).vertex == first.vertex
    fresh = Probe(face := api.rig(painted_cast(), path, sets=["facs", "visemes"]))
    for name in ("3.1", "3.3", "2.2", "2.3", "8.3"):
        assert lengths(fresh.rest[fresh.vertex[name]] - first.rest[first.vertex[name]]) < 2
    outcomes = {own.check: own.outcome for own in api.check_rig(face)}
    assert outcomes["lid gap"] == outcomes["mouth opening"] == outcomes["lip seal"] == "passed"


def test_a_mask_that_is_seen_from_within_gets_its_mouth_behind_it(cast):
    found = find_head(cast, None, for_completing=True)
    swapped = {TWIN.get(name, name): at for name, at in found.landmarks.items()}
    within = completion.Completion(
        replace(found, landmarks=swapped, tracing=found.tracing.turned_round())
    )
    assert within.plan.mouth.throat[1] > within.plan.mouth.line[:, 1].max()
    assert within.plan.eyes["eye.L"].middle == pytest.approx(
        completion.Completion(found).plan.eyes["eye.L"].middle, abs=0.5
    )
    assert within.plan.places["9.3"][1] < -30


def test_geometry_that_remove_has_kept_is_rigged_as_well_again(cast):
    first = Probe(api.rig(cast, sets=FEW_SETS)).vertex
    cast.vertex_groups["head"].add([0], 0.37, "REPLACE")
    assert "keeps its added geometry" in said(api.remove_rig, cast)
    assert not said(api.rig, cast, sets=FEW_SETS)
    assert all(Probe(cast).vertex[name] == first[name] for name in ("3.1", "3.3", "2.2", "2.3"))
    assert all(own.passed for own in api.check_rig() if own.check in ("lid gap", "mouth opening"))


@pytest.mark.slow
def test_the_group_of_a_lining_that_was_put_away_goes_with_it(shared):
    open_head("scan_perry_smith")
    api.set_wrinkles(face := api.rig(sets=FEW_SETS))
    assert "part: head" in face.vertex_groups
    face.vertex_groups.new(name="Mine")
    api.remove_rig(face)
    assert face.vertex_groups.keys() == ["Mine"]


def test_added_eyeballs_turn_though_the_users_eye_bones_do_not_carry_them(cast):
    bpy.ops.object.armature_add(enter_editmode=True)
    armature = bpy.context.object
    armature.data.edit_bones[0].name = "Head"
    for name, x in (("LeftEye", 30), ("RightEye", -30)):
        bone = armature.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = (x, 0, 0), (x, -9, 0), armature.data.edit_bones["Head"]
    bpy.ops.object.mode_set(mode="OBJECT")
    cast.vertex_groups.new(name="Head").add(range(len(cast.data.vertices)), 1, "REPLACE")
    cast.modifiers.new("Armature", "ARMATURE").object = armature
    probe = Probe(api.rig(cast))
    assert probe.moves({"gaze_yaw": 25})[group(cast, "part: eye") > 0, 0].max() > 2.5
    assert {own.check: own.outcome for own in api.check_rig(cast)}["gaze"] == "passed"


def test_a_chosen_style_sets_the_teeth_and_the_motion_and_is_remembered(cast):
    def smile(**options):
        return Probe(api.rig(cast, sets=["facs"], **options)).moves({"AU12": 1})

    with pytest.raises(api.MienError, match="drawn"):
        api.rig(cast, style="drwn")
    drawn = smile(style="drawn")
    assert "Mien Gums" not in cast.data.materials
    assert smile() == pytest.approx(drawn, abs=1e-3)
    realistic = smile(style="realistic")
    assert (lengths(realistic) > 0.5).sum() > 1.2 * (lengths(drawn) > 0.5).sum()
    jaws = [
        Probe(api.rig(cast, sets=["facs"], style=style)).moves({"AU27": 1})
        for style in ("realistic", "muzzle")
    ]
    assert lengths(jaws[0] - jaws[1]).max() > 3
    api.remove_rig(cast)
    assert "mien_style" not in cast
    assert "Mien Gums" in api.rig(cast, sets=["facs"]).data.materials


def test_the_check_sees_skin_that_a_shape_drags_into_a_smear(cast):
    def smearing():
        return next(own for own in api.check_rig(cast) if own.check == "smearing")

    api.rig(cast, sets=FEW_SETS)
    assert smearing().passed
    key, rest = meshes.key_blocks(cast)["viseme_O"], meshes.rest_points(cast)
    is_cheek = lengths(rest[:, ::2] - [38, -35]) < 12
    key.points.foreach_set("co", (rest + np.outer(is_cheek, [0, -5, -25])).ravel())
    assert smearing().outcome == "failed"
    assert "viseme_O" in smearing().summary
