"""One click: finding the face with no landmarks, and knowing when it has not been found."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from itertools import islice

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from addon import api
from addon.blender.common import meshes
from addon.blender.io import open_save
from addon.blender.rig import build
from addon.cli import main
from addon.formats.landmarks import LandmarkFile
from addon.maths import lengths, smoothstep
from addon.model.feature_points import IBUG
from addon.rigging import detection
from addon.rigging.anatomy.placement import Geometry
from addon.rigging.anatomy.template import template
from addon.rigging.detection import finder
from addon.rigging.detection.clues import Clues
from addon.rigging.detection.face_view import FaceView
from addon.rigging.detection.layers import eye_layers
from addon.rigging.detection.outlines import Outlines
from addon.rotations import about_axis
from tools import benchmark_finding
from tools.finder import outfits
from tools.finder.heads import arrays, open_head
from tools.finder.labels import Subject

from ...expected_warnings import ROUGH_HEAD, may_warn
from ..probes import Probe, inventory, select, vertices, with_material

pytestmark = may_warn(*ROUGH_HEAD)

AT = template().landmarks


def detected(geometry):
    return detection.detect(Clues(geometry, geometry.owners >= 0))


def error_on_eyes_and_lips(face, truth):
    """As a part of the distance between the eyes. `truth` has the 68 points in world space."""
    bpy.context.view_layer.update()
    geometry = meshes.geometry([face])
    found = detected(geometry).vertices
    errors = lengths(geometry.points[[found[name] for name in IBUG]] - truth)[36:]
    return errors.mean() / np.linalg.norm(truth[36:42].mean(axis=0) - truth[42:48].mean(axis=0))


def test_icts_landmarks_at_any_size_and_angle(shared):
    folder = shared / "heads" / "ict_facekit"
    api.open_head(folder / "generic_neutral_mesh.obj")
    face = bpy.context.scene.objects[0]
    face.data.transform(Matrix.Rotation(2.2, 4, (3, -1, 2)) @ Matrix.Scale(0.013, 4))
    truth = vertices(face)[json.loads((folder / "landmarks68.json").read_text())]
    assert error_on_eyes_and_lips(face, truth) < 0.03


@pytest.mark.parametrize("change", ["long jaw", "mirrored", "decimated", "triangulated"])
def test_altered_heads(shared, change):
    """The head and its landmarks are ICT's, which the template owes nothing to."""
    folder = shared / "heads" / "ict_facekit"
    api.open_head(folder / "generic_neutral_mesh.obj")
    select(face := bpy.context.scene.objects[0])
    marks, points = json.loads((folder / "landmarks68.json").read_text()), meshes.rest_points(face)
    if change == "long jaw":
        nose, chin = points[[marks[30], marks[8]], 1]  # The mesh's own Y is up.
        points[:, 1] -= 0.3 * (nose - chin) * smoothstep(nose, chin, points[:, 1])
        points[:, 0] *= 1.15
        face.data.vertices.foreach_set("co", points.ravel())
    face.scale.x = -1 if change == "mirrored" else 1
    truth = vertices(face)[marks] * [face.scale.x, 1, 1]
    if change in ("decimated", "triangulated"):
        modifier = face.modifiers.new("", change[:-1].upper())
        if change == "decimated":
            modifier.ratio = 0.25
        bpy.ops.object.modifier_apply(modifier=modifier.name)
    assert error_on_eyes_and_lips(face, truth) < 0.035


@pytest.mark.parametrize("name", ["lee_perry_smith", "sintel", "smplx_neutral", "valid_black_f1"])
def test_real_heads_in_one_click(shared, name):
    folder = shared / "heads" / name
    api.open_head(next(path for path in folder.iterdir() if path.suffix in (".glb", ".obj")))
    bones = sum(len(armature.bones) for armature in bpy.data.armatures)
    face = api.rig(sets=["facs", "visemes"])
    probe = Probe(face)
    assert "Belt" not in face.name
    assert min(point.confidence for point in api.feature_points().values()) > 0.3
    assert sum(len(rig.bones) for rig in bpy.data.armatures if "Controls" not in rig.name) == (
        bones or 4
    )
    for channel, point, sign in (("AU12", "8.3", 1), ("AU15", "8.4", -1), ("AU01", "4.1", 1)):
        assert sign * probe.moves({channel: 1})[probe.vertex[point], 2] > 2.5
    findings = {finding.check: finding for finding in api.check_rig()}
    assert all(findings[check].passed for check in ("lid gap", "lip seal"))
    assert findings["showing through"].passed


@pytest.mark.parametrize("size", [0.65, 1.7], ids=["narrow", "huge"])
def test_a_blink_hides_eyes_of_any_size(bare_face, size):
    points = meshes.rest_points(bare_face)
    ball = with_material(bare_face, "Sclera", "Iris", "Pupil")
    for side in (1, -1):
        centre = points[ball[points[ball, 0] * side > 0]].mean(axis=0)
        grip = smoothstep(0.03, 0.018, lengths(points - centre))
        if size < 1:
            grip[ball] = 0  # narrower lids over the same eyeball
        axes = [0, 0, size - 1] if size < 1 else [0.25, 0.25, 0.25]
        points += ((points - centre) * axes * grip[:, None]).astype(np.float32)
    bare_face.data.vertices.foreach_set("co", points.ravel())
    probe = Probe(api.rig(bare_face, sets=["facs"]))
    window = probe.rest[probe.vertex["3.5"]], [19, 13]
    assert probe.rays_that_hit({}, ball, *window) > 100
    assert probe.rays_that_hit({"AU45": 1}, ball, *window) == 0


@pytest.mark.parametrize("shape", ["cube", "uv_sphere", "torus", "grid", "cylinder"])
def test_what_is_no_face_is_refused(shape):
    open_save.new_scene()
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")()
    before = inventory()
    with pytest.raises(api.NoFaceError):
        api.rig()
    assert inventory() == before


def test_a_cartoon_is_rigged_in_the_right_place(shared):
    api.open_head(shared / "heads" / "crimsom" / "Crimsom.vrm")
    points = api.feature_points(api.rig(sets=["visemes"]))
    # Model-labelled, as X and Z in metres.
    for name, place in {"8.3": (-0.03, 1.273), "3.11": (-0.049, 1.361)}.items():
        assert points[name].position[::2] == pytest.approx(place, abs=0.015)


def clicks_on(face, noise=0.0):
    rest, random = vertices(face), np.random.default_rng(3)
    pairs = {"left_eye": ("3.1", "3.3"), "right_eye": ("3.2", "3.4"), "mouth": ("2.2", "2.3")}
    return {
        name: (rest[AT[upper]] + rest[AT[lower]]) / 2 + random.normal(0, noise, 3)
        for name, (upper, lower) in pairs.items()
    }


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (0, 2, 1)])
def test_three_rough_clicks_in_any_order_make_a_rig(bare_face, order):
    rest, clicks = vertices(bare_face), clicks_on(bare_face, 0.002)
    clicks = dict(zip(clicks, np.array([*clicks.values()])[[*order]], strict=True))
    probe = Probe(api.rig(bare_face, clicks=clicks, sets=["facs"]))
    for name in ("3.2", "3.12", "4.4", "8.4"):
        assert np.linalg.norm(rest[probe.vertex[name]] - rest[AT[name]]) < 0.003
    opened = probe.moves({"AU26": 1})
    assert opened[AT["2.3"], 2] < -10
    assert opened[AT["2.2"], 2] > -2


@pytest.mark.parametrize(
    ("mouth", "cause"),
    [([0, 0], "X, Y and Z"), ([0, 0, np.nan], "be numbers"), ([0, -9, -9], "not on the")],
)
def test_bad_clicks_are_refused(bare_face, mouth, cause):
    before = inventory()
    with pytest.raises(api.MienError, match=cause):
        api.rig(bare_face, clicks=clicks_on(bare_face) | {"mouth": mouth})
    assert inventory() == before


def test_a_doubtful_face_is_offered_and_the_command_says_how_to_take_it(
    monkeypatch, tmp_path, capfd
):
    monkeypatch.setattr(finder, "SURE", 1.0)
    open_head("suzanne")
    before = inventory()
    with pytest.raises(api.NoFaceError, match="for sure") as raised:
        api.rig()
    assert inventory() == before
    for name, place in {"left_eye": (0.35, 0.24), "mouth": (0, -0.74)}.items():
        assert raised.value.guess[name][::2] == pytest.approx(place, abs=0.1)
    bpy.ops.wm.save_as_mainfile(filepath=str(head := tmp_path / "head.blend"))
    command = ["rig", str(head), "--sets", "visemes", "-o", str(tmp_path / "rigged.blend")]
    assert main(command) != 0
    assert main([*command, re.search(r"--clicks=\S+", capfd.readouterr().err)[0]]) == 0


def test_the_same_file_gives_the_same_landmarks_in_every_process(shared, tmp_path):
    head, found = shared / "heads" / "crimsom" / "Crimsom.vrm", set()
    for seed in "12":
        command = ["rig", head, "--sets", "visemes", "-o", path := tmp_path / f"{seed}.json"]
        settings = os.environ | {"PYTHONHASHSEED": seed, "OPENBLAS_NUM_THREADS": seed}
        subprocess.run([sys.executable, "-m", "addon", *command], env=settings, check=True)
        found.add(path.read_text())
    assert len(found) == 1


@pytest.mark.parametrize("degrees", [(-90, 0, 35), (180, 0, 0)], ids=["lying", "upside down"])
def test_a_small_head_on_a_body_that_does_not_stand(shared, degrees):
    turn = Euler(np.radians(degrees)).to_matrix()
    assert benchmark_finding.measure("smplx_neutral", np.array(turn), False).miss < 0.05


def test_a_hat_with_a_bears_eyes_is_not_the_face(shared):
    assert benchmark_finding.measure("kaykit_barbarian", np.eye(3), False).outcome == "found"


@pytest.mark.parametrize("name", ["vroid", "ubc_male"])
@pytest.mark.parametrize("is_dark", [False, True], ids=["rims", "sunglasses"])
def test_the_eyes_are_traced_behind_glasses(shared, name, is_dark):
    bare = Subject.shared(name)
    wearer = outfits.with_glasses(bare, bare, np.random.default_rng(1), is_dark)
    count, traced = len(wearer.surface.points), []
    for one in (bare, wearer):
        geometry = Geometry(wearer.surface.points, one.surface.triangles, np.zeros(count, int))
        clues = Clues(geometry, geometry.owners == 0, lambda one=one: one.looks)
        found = detection.detect(clues).vertices
        traced.append(geometry.points[[found[point] for point in ("3.1", "3.3", "3.7", "3.11")]])
    assert lengths((traced[0] - traced[1])[:, ::2]).max() < 0.08 * bare.size
    outlines = Outlines(clues, next(finder.faces(clues)))
    kinds = [*eye_layers(FaceView.of(clues, outlines), outlines, "eye.L")]
    assert len(outlines.glasses)
    assert ("glasses" in kinds[: kinds.index("lid")]) == is_dark  # Rims go round the eye.


def test_an_anime_eye_has_its_layers_in_order_and_is_more_than_its_iris(shared):
    geometry, looks = arrays("vroid")
    clues = Clues(geometry, geometry.owners >= 0, lambda: looks)
    outlines = Outlines(clues, max(finder.faces(clues), key=lambda face: face.score))
    kinds = [*eye_layers(FaceView.of(clues, outlines), outlines, "eye.L")]
    assert kinds[-4:] == ["lashes", "lid", "iris", "white"]
    eye = outlines.openings["eye.L"]
    assert 0.25 < eye.iris.sum() / eye.pixels.sum() < 0.75


def test_stopping_at_any_step_changes_nothing(bare_face):
    def steps():
        landmarks = LandmarkFile(dict(AT))
        return build.rig_head(bare_face, landmarks, build.RigOptions(["visemes"]), print)

    bare_face.modifiers.new("Mirror", "MIRROR").use_axis = (False, False, False)
    before, count = inventory(), 0
    while len(list(islice(job := steps(), count := count + 1))) == count:
        job.close()
        assert inventory() == before, f"stopped at step {count}"
    assert count > 14
    assert "viseme_PP" in bare_face.data.shape_keys.key_blocks


def test_a_cartoon_with_stuck_on_features_acts_after_the_clicks(shared):
    api.open_head(shared / "heads" / "crimsom" / "Crimsom.vrm")
    face = next(obj for obj in bpy.data.objects if obj.type == "MESH")
    # Model-labelled, as X and Z in centimetres. It faces +Y, so its left is -X.
    spots = {"left_eye": (-6.6, 136.3), "right_eye": (5.8, 136.3), "mouth": (-0.4, 128.4)}
    graph, clicks = bpy.context.evaluated_depsgraph_get(), {}
    for name, (x, z) in spots.items():
        clicks[name] = np.array(
            bpy.context.scene.ray_cast(graph, (x / 100, 5, z / 100), (0, -1, 0))[1]
        )
    probe = Probe(api.rig(face, clicks=clicks, sets=["facs"]))
    lid, closed = [probe.vertex["3.1"], probe.vertex["3.3"]], probe.posed({"AU45": 1})
    assert np.ptp(closed[lid, 2]) < 0.15 * np.ptp(probe.rest[lid, 2])
    assert probe.moves({"AU12": 1})[probe.vertex["8.3"], 2] > 8
    assert probe.moves({"AU01": 1, "AU02": 1})[probe.vertex["4.3"], 2] > 5


def test_a_head_that_is_turned_on_its_body(shared):
    api.open_head(shared / "heads" / "smplx_neutral" / "human_neutral.obj")
    bpy.context.view_layer.update()
    body = meshes.geometry(list(bpy.context.scene.objects))
    turns = about_axis(2, np.radians(15) * smoothstep(1.42, 1.5, body.points[:, 2]))
    turned = replace(body, points=np.einsum("nij,nj->ni", turns, body.points))
    straight, found = (list(detected(one).vertices.values())[36:68] for one in (body, turned))
    assert lengths(body.points[straight] - body.points[found]).mean() < 0.002
