import contextlib
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.errors import MienError
from addon.formats import personas, saved_expressions
from addon.formats.library import Library
from addon.model.channels import RANGES
from addon.model.cues import CUES
from addon.model.emotions import EMOTIONS
from addon.model.persona import CUE_SETTINGS, OCTANTS, OPTIONS, TRAITS, Persona, as_persona
from tools.cue_statistics import agreements, measured

from ..scripts import STILL, onsets, played

MINUTE = "<wait duration='60s'/>"
NO_CUES = "".join(f"<cue type='{name}' timing='never'/>" for name in CUES)


def test_cue_statistics_move_as_the_papers_table_1_says(shared):
    """The scores are read from the paper, and not from the table that drives the cues."""
    paper = (shared / "papers/arya-dipaola-behavioural-model-and-fml.txt").read_text("utf-8")
    rows = re.findall(r"^([A-Z][\w ]+)\t(-?[\d.]+)\t(-?[\d.]+)$", paper, re.MULTILINE)
    scores = {name.lower().replace(" ", "-"): tuple(map(float, traits)) for name, *traits in rows}
    assert min(agreements(measured(minutes=5), scores).values()) > 0.8


def test_the_link_from_ocean_can_be_switched_off():
    script = "<param name='agreeableness' value='-100'/>" + MINUTE
    linked, free = (played(f"<param name='link' value='{on}'/>{script}") for on in ("on", "off"))
    assert linked.track("AU14_L").max() > 0.3
    assert not free.track("AU14_L").any()


def test_blinks_shut_on_a_frame_close_fast_and_open_slowly():
    lids = played(MINUTE * 4).channels["AU45_L"]
    assert 40 < len(onsets(lids > 0)) == len(onsets(lids > 0.999)) < 100
    speed = np.diff(played(MINUTE, fps=240).channels["AU45_L"])
    assert (speed < -1e-9).sum() > 2 * (speed > 1e-9).sum()


def test_the_eyes_jump_and_rest_while_the_head_drifts():
    clip = played(NO_CUES + MINUTE, fps=100)
    line_of_sight = clip.channels["gaze_yaw"] + clip.channels["head_yaw"]
    is_moving = np.abs(np.diff(line_of_sight)) > 1e-6
    assert 60 < len(onsets(is_moving)) < 120
    assert is_moving.mean() < 0.1
    assert 0.3 < np.abs(clip.channels["head_yaw"]).max() < 1


def test_the_eyes_lead_the_head():
    clip = played("<hdmv yaw='25' duration='1s'/>", fps=10)
    assert clip.channels["gaze_yaw"][1] > 12 > 2 > clip.channels["head_yaw"][1]
    assert abs(clip.channels["gaze_yaw"][-1]) < 4


def test_idle_0_leaves_only_what_was_asked():
    assert list(played(STILL + "<hdmv yaw='5'/>" + MINUTE, character="JK").channels) == ["head_yaw"]


@given(st.integers(0, 1000))
def test_no_blink_spoils_a_wink(seed):
    wink = "<wait duration='2s'/><param type='comp' name='eye-wink' duration='3s'/>"
    assert not played(wink, character="LM", seed=seed).track("AU45_R")[48:].any()


def test_a_seed_decides_the_take_and_a_longer_shot_keeps_it():
    one, longer, other = (
        played(MINUTE * count, character="NO", seed=seed).channels["head_yaw"][:1200]
        for count, seed in ((1, 7), (2, 7), (1, 8))
    )
    assert one == pytest.approx(longer)
    assert np.abs(one - other).max() > 3


def test_a_cue_has_strength_duration_and_frequency():
    cue = "<cue type='fast-two-brow' timing='periodic' frequency='12' duration='1s' strength='50'/>"
    brow = played(NO_CUES + cue + MINUTE, character="LM", fps=20).channels["AU02_L"]
    assert np.diff(onsets(brow > 0)) == pytest.approx([100] * 11, abs=1)
    assert (brow > 0).sum() == pytest.approx(12 * 20, abs=13)
    assert brow.max() == pytest.approx(0.35)


def test_marks_fire_the_cues_that_suit():
    marks = (
        NO_CUES
        + "<seq repeat='40'><wait duration='1s'/><mark type='emphasis'/><wait duration='1s'/></seq>"
    )
    nods, raises = {}, {}
    for octant in ("HI", "BC"):
        clip = played(marks, character=octant, fps=10)
        pitch = clip.channels["head_pitch"]
        nods[octant] = (pitch[10::20] < pitch[0] - 2).sum()
        raises[octant] = (np.abs(clip.track("AU02_L") - clip.track("AU02_R"))[10::20] > 0.5).sum()
    assert nods["HI"] > 20 > nods["BC"]
    assert raises["BC"] > 15 > raises["HI"]


def test_every_octant_is_a_preset():
    assert all(
        Library().character(code) == Library().character(title) for code, title in OCTANTS.items()
    )


def test_saved_expressions_and_characters_work_in_fml():
    persona = as_persona({"Affiliation": 1}, cues={"Fast Nod": {"strength": 2}}, moods={"sad": 1})
    Library().characters.save("Zoë", persona)
    Library().expressions.save("Sly Grin", {"AU12_L": 0.8, "FAP15": 40})
    assert Library().character("ZOË") == persona
    assert played("<param name='character' value='zoë'/>").pose(0)["AU12_R"] > 0.2
    pose = played(STILL + "<expr type='sly grin' value='50' mirror='yes'/>").pose(-1)
    assert pose == {"AU12_R": 0.4, "FAP15": -20}


def test_the_library_loses_nothing_unasked():
    presets = Library().expressions
    for name in ("one", "two"):
        presets.save(name, {"AU26": len(presets) / 2})
    for refused in ("ONE", "joy", "../up", "", "nul", "x" * 99):
        with pytest.raises(MienError):
            presets.save(refused, {})
        with pytest.raises(MienError):
            presets.rename("two", refused)
    presets.rename("two", "Two")
    presets.delete("one")
    assert dict(Library().expressions) == {"Two": {"AU26": 0.5}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"traits":\n{"openness": 3}}', ":2: openness must be a number between -1 and 1"),
        ('{"traits":\n{"opennes": 0}}', ":2: .*did you mean 'openness'"),
        ('{"traits": {},\n"version": 2}', ":2: .*newer Mien"),
        ('{"traits":\n{', ":2: not valid JSON"),
        ("[]", ": expected a JSON object"),
    ],
)
def test_a_damaged_preset_names_itself(text, cause):
    (folder := Library().characters.folder).mkdir(parents=True)
    (folder / "bad.json").write_text(text)
    with pytest.raises(MienError, match=f"bad.json{cause}"):
        played("<param name='character' value='bad'/>")


_NAMES = st.sampled_from(
    ["traits", "cues", "options", "moods", "channels", "idle", "link", "joy", "AU26", "strength"]
)
_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_NAMES, inner, max_size=2),
)


@given(_JSON)
def test_any_json_raises_no_error_but_miens_own(document):
    for kind in (personas, saved_expressions):
        with contextlib.suppress(MienError):
            kind.parse(document)


def _settings(allowed):
    values = {
        name: st.sampled_from(choices) if isinstance(choices, list) else st.floats(*choices)
        for name, choices in allowed.items()
    }
    return st.fixed_dictionaries({}, optional=values)


@given(
    _settings(TRAITS),
    _settings(OPTIONS),
    st.dictionaries(st.sampled_from(list(CUES)), _settings(CUE_SETTINGS), max_size=3),
    _settings(dict.fromkeys(EMOTIONS, (0, 1))),
)
def test_a_character_preset_round_trips(traits, options, cues, moods):
    persona = Persona(traits, options, cues, moods)
    assert personas.parse(json.loads(json.dumps(personas.as_document(persona)))) == persona


@given(st.dictionaries(st.sampled_from(list(RANGES)), st.floats(0, 1), min_size=1, max_size=9))
def test_a_saved_expression_round_trips(pose):
    written = json.dumps(saved_expressions.as_document(pose))
    assert saved_expressions.parse(json.loads(written)) == pytest.approx(pose, abs=1e-4)
