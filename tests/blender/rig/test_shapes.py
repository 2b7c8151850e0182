"""What each key does to the evaluated mesh, on the built-in head and on a scan-based one."""

import json

import numpy as np
import pytest
from mathutils import Euler, Matrix, Quaternion

from addon import api, rotations
from addon.maths import lengths
from addon.model.faps import FAPS, KEYED_FAPS
from addon.model.presets import EXPRESSIONS
from addon.model.units import SHAPES
from addon.resources import RIGS
from tools import signatures

from ..probes import Probe, vertices, with_material

LEFT, FORWARD, UP = np.eye(3) * [1, -1, 1]


@pytest.fixture
def probe(any_face):
    return Probe(any_face)


def test_all_84_feature_points_are_found_in_their_hierarchy(any_face):
    points = api.feature_points()
    assert len(points) == 84
    assert (points["4.1"].component, points["4.1"].feature) == ("Brows", "left brow")
    heights = [
        points[name].position[2] for name in ("11.4", "4.3", "3.5", "9.3", "8.1", "8.2", "2.1")
    ]
    assert heights == sorted(heights, reverse=True)
    assert api.fapus()["MW"] == pytest.approx(points["8.3"].position[0] - points["8.4"].position[0])


def test_each_fap_moves_its_point_by_value_times_fapu(probe):
    rest, fapus = vertices(probe.face), api.fapus()
    for fap in KEYED_FAPS:
        if fap.mechanism in ("pupil", "tongue roll"):
            continue
        for value in fap.full_scale * np.array([0.4, 1.7] if fap.one_way else [-0.4, 1.7]):
            api.pose({fap.channel: value})
            travel = (vertices(probe.face) - rest)[probe.vertex[fap.point]] @ fap.axis
            assert travel == pytest.approx(value * fapus[fap.unit] / 1024, rel=0.003), fap.key


def test_faps_that_overlap_do_not_add_up(probe):
    lower_lip = dict.fromkeys(["FAP05", "FAP10", "FAP11", "FAP52", "FAP57", "FAP58"], -700)
    alone, together = probe.moves({"FAP05": -700}), probe.moves({"FAP03": 400, **lower_lip})
    middle = probe.vertex["2.3"]
    assert together[middle] @ UP == pytest.approx(alone[middle] @ UP, rel=0.2)


def test_the_pupil_dilates_and_the_tongue_rolls(probe):
    eye = probe.rest[probe.vertex["3.5"]]
    moves = probe.moves({"FAP29": 200})
    moved = lengths(moves) > 0.01
    assert lengths(probe.rest[moved] - eye).max() < 12
    assert (((probe.rest[moved] - eye) * moves[moved]).sum(axis=1) > -0.01).all()
    rolled = probe.moves({"FAP47": 60000})
    assert min(rolled[probe.vertex[side]] @ UP for side in ("6.3", "6.4")) > 5


@pytest.mark.parametrize(
    ("fap", "still"),
    [("FAP04", "2.3"), ("FAP05", "2.2"), ("FAP51", "8.2"), ("FAP19", "3.3"), ("FAP21", "3.1")],
)
def test_one_lip_or_lid_does_not_drag_the_other(probe, fap, still):
    assert lengths(probe.moves({fap: FAPS[fap].full_scale})[probe.vertex[still]]) < 0.05


def test_head_and_eyes_turn_by_their_angles(probe):
    def bearing(points, front, back):
        x, y, z = points[front].mean(axis=0) - points[back].mean(axis=0)
        return np.degrees([np.arctan2(x, -y), np.arctan2(z, np.hypot(x, y))])

    skull = [probe.vertex["9.3"]], [probe.vertex["11.6"]]
    rest = bearing(probe.rest, *skull)
    for pose, change in [
        ({"head_yaw": 20}, [20, 0]),
        ({"head_pitch": 10}, [0, 10]),
        ({"FAP49": 34907}, [20, 0]),
        ({"FAP48": 17453}, [0, -10]),
    ]:
        assert bearing(probe.posed(pose), *skull) - rest == pytest.approx(change, abs=0.2)
    assert probe.moves({"head_roll": 10})[probe.vertex["11.4"]] @ LEFT > 20
    assert lengths(probe.moves({"head_yaw": 30})[probe.rest[:, 2].argmin()]) < 0.01

    looking = probe.moves({"gaze_yaw": 20})
    assert min(looking[probe.vertex[pupil]] @ LEFT for pupil in ("3.5", "3.6")) > 4.5
    assert lengths(looking[probe.vertex["3.1"]]) < 0.01
    one_eye = probe.moves({"FAP25": 35000})
    assert one_eye[probe.vertex["3.5"]] @ UP < -4.5
    assert lengths(one_eye[probe.vertex["3.6"]]) < 0.01


def test_action_units_move_the_way_facs_describes(probe):
    for channel, point, direction, least in [
        ("AU01_L", "4.1", UP, 5), ("AU02_L", "4.5", UP, 3), ("AU04_L", "4.1", -UP - LEFT, 5),
        ("AU05_L", "3.1", UP, 1.5), ("AU06_L", "5.3", UP, 2), ("AU07_L", "3.3", UP, 1),
        ("AU09_L", "9.1", UP, 2), ("AU10_L", "8.5", UP, 3), ("AU11_L", "8.5", UP, 1),
        ("AU12_L", "8.3", UP + LEFT, 12), ("AU12_L", "5.3", FORWARD, 0.5), ("AU13_L", "8.3", UP, 4),
        ("AU14_L", "8.3", -FORWARD, 2), ("AU15_L", "8.3", -UP, 4), ("AU16_L", "8.7", -UP, 3),
        ("AU17", "2.10", UP, 2), ("AU18", "8.3", -LEFT, 5), ("AU19", "6.1", FORWARD, 20),
        ("AU20_L", "8.3", LEFT, 5), ("AU22", "8.1", FORWARD, 2), ("AU23", "8.3", -LEFT, 2),
        ("AU24", "8.2", UP, 2), ("AU25", "2.3", -UP, 2), ("AU26", "2.1", -UP, 10),
        ("AU27", "2.1", -UP, 22), ("AU28", "8.1", -FORWARD, 2), ("AU29", "2.1", FORWARD, 3),
        ("AU30_L", "2.1", LEFT, 4), ("AU34", "5.1", LEFT + FORWARD, 8), ("AU35", "5.1", -LEFT, 3),
    ]:  # fmt: skip
        assert probe.moves({channel: 1})[probe.vertex[point]] @ direction > least, channel


def test_sides_mirror_each_other_and_leave_the_other_alone(probe):
    pairs = [("4.5", "4.6"), ("3.1", "3.2"), ("5.3", "5.4"), ("8.3", "8.4")]
    left, right = ([probe.vertex[pair[side]] for pair in pairs] for side in (0, 1))
    for shape in SHAPES.values():
        if shape.sided:
            own, other = (probe.moves({channel: 1}) for channel in shape.channels)
            assert own[left] * [-1, 1, 1] == pytest.approx(other[right], abs=0.6), shape.name
            assert lengths(own[right[:2]]).max() < 0.3, shape.name


def test_no_key_tears_the_skin_or_moves_the_back_of_the_head(probe):
    edges = np.array([edge.vertices[:] for edge in probe.face.data.edges])
    edges = edges[np.isin(edges, with_material(probe.face, "Skin", "Lips", "M_Face")).all(axis=1)]
    keys = [{channel: 1} for shape in SHAPES.values() for channel in shape.channels[:1]]
    for pose in keys + [{fap.channel: fap.full_scale} for fap in KEYED_FAPS]:
        moves = probe.moves(pose)
        stretch = lengths(moves[edges[:, 0]] - moves[edges[:, 1]])
        assert stretch.max() < 9, pose
        assert lengths(moves[probe.vertex["11.6"]]) < 0.01 < lengths(moves).max(), pose


@pytest.mark.parametrize(
    "closing",
    [
        {"AU45": 1},
        {"AU43": 1},
        {"AU45": 1, **EXPRESSIONS["fear"]},
        {"AU45": 1, **EXPRESSIONS["joy"]},
    ],
)
def test_closed_lids_hide_the_eyeball(probe, closing):
    eyeballs = with_material(probe.face, "Sclera", "Iris", "Pupil")
    for pupil in ("3.5", "3.6"):
        window = probe.rest[probe.vertex[pupil]], [16, 11]
        assert probe.rays_that_hit({}, eyeballs, *window) > 300
        assert probe.rays_that_hit(closing, eyeballs, *window) == 0


def test_lashes_stay_on_the_lid(probe):
    lashes = with_material(probe.face, "Lashes")
    lid = probe.vertex["3.1"]
    near = lashes[lengths(probe.rest[lashes] - probe.rest[lid]) < 3]
    closed = probe.posed({"AU45": 1})
    assert near.size
    assert lengths(closed[near] - closed[lid]).max() < 3.6


def test_lips_seal_on_p_and_part_on_a(probe):
    inside = with_material(probe.face, "Teeth", "Gums", "Tongue")
    window = probe.rest[probe.vertex["2.2"]], [34, 16]
    assert probe.rays_that_hit({"viseme_aa": 1}, inside, *window) > 200
    for pose in ("viseme_PP", "AU12", "AU24", "AU28", "AU35"):
        assert probe.rays_that_hit({pose: 1}, inside, *window) == 0, pose


def test_the_jaw_takes_the_lower_teeth_and_tongue_only(probe):
    teeth = with_material(probe.face, "Teeth")
    height = probe.rest[teeth, 2] - probe.rest[probe.vertex["2.2"], 2]
    for pose in ({"AU27": 1}, {"FAP03": 1000}):
        drop = -probe.moves(pose) @ UP
        assert drop[teeth[height > 7]].max() < 0.01
        assert drop[teeth[height < -7]].min() > 5
        assert drop[probe.vertex["6.1"]] > 10
    assert lengths(probe.moves({"AU12": 1, "AU17": 1})[teeth]).max() < 0.01


def test_the_signatures_are_up_to_date():
    """If this fails, run `python -m tools.signatures`."""
    stored = json.loads((RIGS / "signatures.json").read_text())["signatures"]
    measured = signatures.measure()
    assert measured.keys() == stored.keys()
    for key, row in measured.items():
        for fap in row.keys() | stored[key].keys():
            assert abs(row.get(fap, 0) - stored[key].get(fap, 0)) < 0.05 * FAPS[fap].full_scale


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_rotation_modes_agree_with_blender(order):
    angles = [
        *np.random.default_rng(1).uniform(-1.4, 1.4, (20, 3)),
        *(np.eye(3) * np.pi / 2),
        (0, 0, 0),
    ]
    matrices = np.array([Euler(three, order).to_matrix() for three in angles], dtype=float)
    for rebuilt in (
        [Euler(row, order).to_matrix() for row in rotations.as_eulers(matrices, order)],
        [Quaternion(row).to_matrix() for row in rotations.as_quaternions(matrices)],
        [Matrix.Rotation(row[0], 3, row[1:]) for row in rotations.as_axis_angles(matrices)],
    ):
        assert np.array(rebuilt) == pytest.approx(matrices, abs=1e-5)


def test_a_bone_turns_smoothly_through_a_half_turn():
    matrices = rotations.about_axis(2, np.radians(np.arange(0, 361, 10)))
    quaternions = rotations.as_quaternions(matrices)
    rebuilt = np.array([Quaternion(row).to_matrix() for row in quaternions])
    assert rebuilt == pytest.approx(matrices, abs=1e-5)
    assert quaternions[0, 0] == 1
    assert np.abs(np.diff(quaternions, axis=0)).max() < 0.1
