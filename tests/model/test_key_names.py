import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.errors import MienError
from addon.formats import key_mapping
from addon.model.binding import Binding
from addon.model.channels import SHAPE_CHANNELS, as_pose
from addon.model.clip import Clip
from addon.model.key_names import recognised
from addon.model.presets import EXPRESSIONS
from addon.rigging.shapes.generate import SETS

VROID = [
    f"Face.M_F00_000_00_Fcl_{name}"
    for name in (
        "ALL_Joy", "BRW_Angry", "BRW_Sorrow", "BRW_Surprised", "EYE_Close", "EYE_Close_L",
        "EYE_Close_R", "EYE_Fun", "MTH_Fun", "MTH_Sorrow", "MTH_A", "MTH_I", "MTH_U", "MTH_O",
    )
]  # fmt: skip


def weights(names, pose, bones=()):
    tracks = Binding(recognised(names), bones).weights(Clip.of_pose(as_pose(pose)))
    return {name: round(float(track[0]), 2) for name, track in tracks.items() if track[0] > 0.05}


def test_arkit_has_its_52_names(shared):
    rows = (shared / "reference" / "arkit52.csv").read_text().splitlines()[1:]
    assert sorted(SETS["arkit"]) == sorted(row.split(",")[1] for row in rows)


def test_character_creators_names_are_all_known(shared):
    for row in (shared / "reference" / "arkit52.csv").read_text().splitlines()[1:]:
        _, arkit, live_link, _, _, *creators = row.split(",")
        for name in filter(None, " + ".join([live_link, *creators]).split(" + ")):
            (channel,) = recognised([name])[name]
            assert channel == arkit or (arkit, channel[:4]) == ("browInnerUp", "AU01"), name


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        *(
            (name, ["eyeBlinkLeft"])
            for name in (
                "EYEBLINKLEFT",
                "eyeBlink_L",
                "eye_blink.l",
                "L_EyeBlink",
                "shapes1.eyeBlinkLeft",
            )
        ),
        ("head:blendShape1.vrc_v_ou", ["viseme_U"]),
        ("vrc.v_pp", ["viseme_PP"]),
        ("viseme_ih", ["viseme_I"]),
        ("blendShape1.vrc_blink_right", ["AU45_R"]),
        ("AU1", ["AU01_L", "AU01_R"]),
        ("au_12_LipCornerPuller_R", ["AU12_R"]),
        ("AU07_LidTightener", ["AU07_L", "AU07_R"]),
        ("A", ["viseme_aa"]),
    ],
)
def test_spellings(name, channels):
    assert list(recognised([name])[name]) == channels


@pytest.mark.parametrize(
    "name", ["Key 1", "Body_A", "Belt_E", "jaw", "Laugh", "Bureau12", "Hair_oh", ""]
)
def test_other_names_mean_nothing(name):
    assert not recognised([name])


def test_two_names_for_one_job_do_not_double_it():
    assert weights(["viseme_aa", "Fcl_MTH_A", "A"], {"viseme_aa": 1}) == {"viseme_aa": 1}


def test_action_units_play_on_arkit_and_back():
    assert weights(SETS["arkit"], {"AU12_L": 0.6, "AU45": 1, "AU01": 1}) == {
        "mouthSmileLeft": 0.6, "eyeBlinkLeft": 1, "eyeBlinkRight": 1, "browInnerUp": 1,
    }  # fmt: skip
    assert weights(SETS["facs"], {"mouthFrownRight": 0.5}) == {"AU15_R": 0.5}
    assert weights(SETS["arkit"], {"FAP03": 1000})["jawOpen"] > 0.4


def test_gaze_uses_keys_only_where_there_is_no_bone():
    assert weights(SETS["arkit"], {"gaze_yaw": 15}, ["eye.L"]) == {"eyeLookInRight": 0.5}


@pytest.mark.parametrize(
    ("pose", "strongest"),
    [
        ({"AU45_L": 1}, "EYE_Close_L"),
        ({"AU12": 0.8}, "MTH_Fun"),
        ({"AU04": 1}, "BRW_Angry"),
        ({"viseme_O": 1}, "MTH_O"),
    ],
)
def test_vroid_plays_action_units(pose, strongest):
    shown = weights(VROID, pose)
    assert max(shown, key=shown.get).endswith(strongest)
    assert max(shown.values()) > 0.75


def test_whole_face_presets_play_expressions():
    assert weights(["happy", "angry", "sad", "blink"], EXPRESSIONS["joy"]) == pytest.approx(
        {"happy": 1}, abs=0.1
    )


def test_what_visemes_cannot_show_is_said_and_not_faked():
    assert Binding(recognised(SETS["visemes"]), []).unsupported(["AU01_L", "AU26"]) == ["AU01_L"]
    assert not weights(SETS["visemes"], {"AU01": 1})


@given(st.dictionaries(st.sampled_from(SHAPE_CHANNELS), st.integers(5, 400).map(lambda n: n / 100)))
def test_a_mapping_round_trips(pose):
    assert key_mapping.parse(key_mapping.as_document({"Key": pose})) == {"Key": pose}


@given(st.text("AU12_Lsmile ,.:05", max_size=12))
def test_any_meaning_raises_no_error_but_miens_own(text):
    with contextlib.suppress(MienError):
        key_mapping.parse_meaning(text)


@given(
    st.dictionaries(st.sampled_from(SHAPE_CHANNELS), st.integers(5, 400), min_size=1, max_size=4),
    st.sampled_from([" ", "=", ": ", " * "]),
    st.sampled_from([",", "; ", " + "]),
    st.sampled_from([str, str.lower, str.upper]),
)
def test_a_meaning_reads_however_it_is_typed(percents, between, separator, case):
    pose = {name: percent / 100 for name, percent in percents.items()}
    text = separator.join(f"{name}{between}{amount}" for name, amount in pose.items())
    assert key_mapping.parse_meaning(case(text)) == pose


def test_a_bad_mapping_names_its_line(tmp_path):
    (tmp_path / "a.json").write_text('{"keys": {\n"Grin": "AU12",\n"Wink": "eyeBlinkLef"}}')
    with pytest.raises(MienError, match=r"a\.json:3: key 'Wink': .*did you mean 'eyeBlinkLeft'"):
        key_mapping.read(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("name", "channel"),
    [
        ("あ", "viseme_aa"), ("まばたき", "AU45_R"), ("ｳｨﾝｸ２右", "AU45_R"), ("AA_VI_14_U", "viseme_U"),
        ("blendShape1.AK_25_JawOpen", "jawOpen"), ("Genesis8Male__eCTRLvM", "viseme_PP"),
        ("facs_ctrl_vOW", "viseme_O"), ("head.eCTRLEyesClosedL", "AU45_L"), ("f_v_18", "viseme_FF"),
        ("MBP", "viseme_PP"), ("V_Open", "viseme_aa"), ("V_Tight", "AU18"), ("relaxed", "AU12_L"),
        ("lookUp", "eyeLookUpLeft"),
    ],
)  # fmt: skip
def test_each_family_of_names_is_known(name, channel):
    assert channel in recognised([name, "眼鏡"]).get(name, {})
    assert not recognised(["眼鏡"])
