import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.behaviour.mixer import mix_poses
from addon.errors import MienError
from addon.model import conversion
from addon.model.binding import Binding
from addon.model.channels import as_pose
from addon.model.clip import Clip
from addon.model.constraints import MAX_FORCE, REGIONS
from addon.model.faps import FAPS
from addon.model.feature_points import FEATURE_POINTS, IBUG
from addon.model.key_names import recognised
from addon.model.presets import EXPRESSIONS
from addon.model.thinning import thin
from addon.model.units import ACTION_UNITS
from addon.rigging.shapes.generate import SETS


def mixed(pose, constraints=True):
    return mix_poses([as_pose(pose)], constraints).pose(0)


def binding(names, bones=()):
    return Binding(recognised(names), bones)


def test_the_standards_tables_are_whole():
    assert [fap.number for fap in FAPS.values()] == list(range(3, 69))
    assert len(FEATURE_POINTS) == 84
    assert len(set(IBUG)) == 68
    assert all(fap.point in FEATURE_POINTS for fap in FAPS.values())


def test_a_region_over_the_limit_is_scaled_by_bees_formula():
    force = sum(REGIONS["brows"].values())
    pose = mixed({"AU01": 1, "AU02": 1, "AU04_L": 1, "AU12": 1})
    assert pose["AU01_L"] == pose["AU04_L"] == pytest.approx(1.5 / force)
    assert pose["AU01_R"] == pose["AU12_L"] == 1


def test_constraints_switch_off():
    everything = as_pose(dict.fromkeys(ACTION_UNITS, 1.0))
    assert mixed(everything, constraints=False) == everything


@given(st.dictionaries(st.sampled_from(SETS["facs"]), st.floats(0, 1)))
def test_no_region_ever_exceeds_the_limit(pose):
    result = mixed(pose)
    assert all(result.get(channel, 0) <= value for channel, value in pose.items())
    for weights in REGIONS.values():
        for side in (0, -1):
            forces = (
                result.get(ACTION_UNITS[au].channels[side], 0) * by for au, by in weights.items()
            )
            assert sum(forces) <= MAX_FORCE + 1e-9


def test_a_blink_shuts_a_widened_eye():
    assert mixed({"AU45_L": 1, "AU05_L": 1, "AU07_L": 1, "AU43_L": 0.5}) == {"AU45_L": 1}


def test_lids_follow_the_gaze():
    assert mixed({"gaze_pitch": -20})["AU43_L"] > 0.2
    assert mixed({"gaze_pitch": 20})["AU05_R"] > 0.2


@pytest.mark.parametrize("pose", [{"AU12": 1.5}, {"AU99": 1}, {"head_yaw": float("nan")}])
def test_bad_poses_are_refused(pose):
    with pytest.raises(MienError):
        as_pose(pose)


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_expressions_survive_the_round_trip_through_faps(name):
    pose = Clip.of_pose(EXPRESSIONS[name])
    back = Clip(pose.times, conversion.to_shapes(conversion.to_faps(pose.channels)))
    errors = [abs(back.track(unit) - pose.track(unit))[0] for unit in SETS["facs"]]
    assert max(errors) < 0.3
    assert np.mean(errors) < 0.02


def test_a_smile_raises_and_stretches_its_own_corner():
    faps = Clip(np.zeros(1), conversion.to_faps({"AU12_L": np.ones(1)})).pose(0)
    assert faps["FAP12"] > 200
    assert faps["FAP06"] > 50
    assert faps.get("FAP13", 0) < 0.2 * faps["FAP12"]


def test_channels_without_a_key_are_converted():
    on_faps = binding(SETS["fap"]).weights(Clip.of_pose({"AU01_L": 1.0}))
    on_units = binding(SETS["facs"]).weights(Clip.of_pose({"FAP31": 150.0}))
    assert max(on_faps, key=on_faps.get) == "FAP31_raise_l_i_eyebrow"
    assert max(on_units, key=on_units.get) == "AU01_L"


def test_channels_that_nothing_shows_are_named():
    channels = ["AU01_L", "AU26", "head_yaw", "gaze_yaw"]
    assert binding(["AU01_L"], ["head"]).unsupported(channels) == ["AU26", "gaze_yaw"]


@given(st.integers(0, 2**32), st.integers(1, 200), st.sampled_from([1, 5, 30]))
def test_thinned_curves_stay_within_tolerance(seed, length, smoothness):
    noise = np.random.default_rng(seed).normal(size=(3, length + smoothness - 1))
    tracks = np.array(
        [np.convolve(row, np.hanning(smoothness + 2)[1:-1], "valid") for row in noise]
    )
    tracks = tracks.clip(0, 2)
    for track, keys in zip(tracks, thin(tracks, np.full(3, 0.008)), strict=True):
        assert (keys.frames[0], keys.frames[-1]) == (0, length - 1)
        for index in range(len(keys.frames) - 1):
            width = keys.frames[index + 1] - keys.frames[index]
            t = np.arange(width + 1) / width
            (a, d), (out, into) = (
                keys.values[index : index + 2],
                keys.slopes[index : index + 2] * width / 3,
            )
            bezier = (
                (1 - t) ** 3 * a
                + 3 * t * (1 - t) * ((1 - t) * (a + out) + t * (d - into))
                + t**3 * d
            )
            assert np.abs(bezier - track[keys.frames[index] :][: width + 1]).max() <= 0.00801
