import codecs
import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.errors import MienError
from addon.formats import readers
from addon.formats.read_context import ReadContext
from addon.model.presets import EXPRESSIONS
from addon.resources import PRESETS

from ..scripts import STILL, parsed, played, scheduled

WINK = (PRESETS / "scripts" / "wink.fml").read_text()


def track(script, channel, constraints=False):
    """The channel as a function of seconds."""
    clip = played(STILL + script, 100, constraints=constraints)
    return lambda seconds: pytest.approx(
        np.interp(seconds, clip.times, clip.track(channel)), abs=1e-6
    )


def spans(script):
    return [(round(move.start, 6), round(move.end, 6)) for move in scheduled(script).moves]


def turn(**timing):
    return "<hdmv yaw='1' " + " ".join(f"{name}='{value}'" for name, value in timing.items()) + "/>"


def test_wink_turn_and_smile_happen_in_turn():
    wink, other_eye = track(WINK, "AU45_L", True), track(WINK, "AU45_R", True)
    yaw, smile = track(WINK, "head_yaw"), track(WINK, "AU12_R")
    assert [wink(0), wink(0.5), wink(1), other_eye(0.5)] == [0, 1, 0, 0]
    assert [yaw(1), yaw(1.5), yaw(2), yaw(3)] == [0, 10, 20, 20]
    assert [smile(2), smile(3)] == [0, 0.5]


def test_motion_eases_in_and_out():
    speed = np.diff(played(STILL + turn(duration="1s"), 100).channels["head_yaw"])
    assert max(speed[0], speed[-1]) < 0.05 * speed.max()


@pytest.mark.parametrize(
    "written", ["1.5s", "1500", "1500ms", "00:01.5", "0:00:01.5", " 1.5 S ", "0.025min", "15e2"]
)
def test_times(written):
    assert spans(turn(duration=written)) == [(0, 1.5)]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"<seq>{turn(duration='1s')}{turn(duration='2s')}</seq>", [(0, 1), (1, 3)]),
        (
            f"<seq>{turn(duration='1s') * 2}{turn(begin='0.25s', end='2s')}</seq>",
            [(0, 1), (1, 2), (1.25, 3)],
        ),
        (
            f"{turn(end='1s')}<par>{turn(begin='1s', end='3s')}{turn(end='1s')}</par>{turn()}",
            [(0, 1), (2, 4), (1, 2), (4, 4.5)],
        ),
        (f"<par duration='2s'>{turn()}{turn(duration='3s')}</par>", [(0, 2), (0, 3)]),
        (
            f"<seq duration='5s'>{turn()}{turn(duration='1s')}{turn()}</seq>",
            [(0, 2), (2, 3), (3, 5)],
        ),
        (f"<seq begin='1s' repeat='2'>{turn(duration='1s')}</seq>", [(1, 2), (2, 3)]),
        (f"<act><wait duration='1s'/>{turn(repeat=2)}{turn(repeat=0)}</act>", [(1, 1.5), (1.5, 2)]),
    ],
)
def test_timing_rules(script, expected):
    assert spans(script) == expected


def test_one_expression_becomes_the_next_without_passing_through_neutral():
    script = "<expr type='fear' duration='1s'/><expr type='2' duration='1s'/><wait duration='1s'/>"
    brow, lips = track(script, "AU01_L"), track(script, "AU16_L")
    fear, sadness = EXPRESSIONS["fear"]["AU01_L"], EXPRESSIONS["sadness"]["AU01_L"]
    assert [brow(1), brow(1.5), brow(3)] == [fear, (fear + sadness) / 2, sadness]
    assert lips(2) == 0


def test_expressions_that_start_together_blend():
    script = "<par><expr type='joy' value='40'/><expr type='fear' value='50'/></par>"
    assert 0.25 < track(script, "AU12_L")(1).expected <= 0.4
    assert 0.3 < track(script, "AU05_L")(1).expected <= 0.5


def test_an_instant_expression_sets_the_opening_pose():
    smile = track("<expr type='joy' duration='0'/><expr type='anger' duration='1s'/>", "AU12_L")
    assert [smile(0), smile(1)] == [1, 0]


def test_release_lets_go_and_lengthens_the_script():
    script = "<expr type='joy' duration='1s' release='0.5s'/>"
    assert [track(script, "AU12_L")(seconds) for seconds in (1, 1.25, 1.5)] == [1, 0.5, 0]
    assert parsed(script).duration == 1.5


def test_a_move_that_cuts_in_makes_no_jolt():
    script = "<par><hdmv yaw='40' duration='2s'/><hdmv yaw='-10' begin='0.5s' duration='1s'/></par>"
    yaw = played(STILL + script, 100).channels["head_yaw"]
    assert np.abs(np.diff(yaw, 2)).max() < 0.05
    assert yaw[-1] == -10


@pytest.mark.parametrize(
    ("element", "pose"),
    [
        ("<au type='12' side='left' value='60'/>", {"AU12_L": 0.6}),
        ("<au type='AU01' val='50%'/>", {"AU01_L": 0.5, "AU01_R": 0.5}),
        ("<AU TYPE='au4_r'/>", {"AU04_R": 1}),
        ("<fap type='3' value='400'/>", {"FAP03": 400}),
        ("<fap name='raise_l_i_eyebrow' value='-90'/>", {"FAP31": -90}),
        ("<fap type='1' value='oh'/>", {"viseme_O": 1}),
        ("<hdmv type='2' val='-5'/>", {"head_roll": -5}),
        ("<gaze type='right' value='12'/>", {"gaze_yaw": -12}),
    ],
)
def test_moves(element, pose):
    assert played(STILL + element, 24).pose(-1) == pytest.approx(pose)


def test_a_wink_can_be_on_the_right():
    for written in ("name='eye-wink' side='right'", "name='eye-wink-right'"):
        channels = played(STILL + f"<param type='comp' {written}/>", 24).channels
        assert "AU45_R" in channels
        assert not any(name.endswith("_L") for name in channels)


def test_talk_runs_in_turn_and_beside_other_moves():
    script = """<action><seq begin="0"><talk>Hi</talk><hdmv end="5s" type="0" val="30"/></seq>
        <par begin="0"><talk>Hi</talk><expr end="3s" type="3" val="50"/></par></action>"""
    talk, turning, angry, again = scheduled(script).moves
    assert (turning.start, turning.end, again.start, angry.end) == (talk.end, 5, 0, 3)


@pytest.mark.parametrize(
    "element", ["<play file='gone'/>", "<talk file='gone'>Hi</talk>", "<talk timings='gone'/>"]
)
def test_a_missing_sound_is_refused_at_its_line(element):
    around = ReadContext(decode=lambda path: pytest.fail("there is nothing to decode"))
    with pytest.raises(MienError, match=r"^a\.fml:2: there is no file 'gone'"):
        readers.parse(f"<par>{turn(end=2000)}\n{element}</par>", "a.fml", around)


@pytest.mark.parametrize(
    ("script", "line", "cause"),
    [
        ("<seq>\n<expr type='joy'>\n</seq>", 3, "<expr> from line 2 is still open"),
        ("\n<seq>\n<wait duration='1s'/>", 2, "never closed"),
        ("<seq>\n<hdmov/></seq>", 2, "did you mean 'hdmv'"),
        ("<expr type='suprise'/>", 1, "did you mean 'surprise'"),
        ("<expr type='joy' duraton='1s'/>", 1, "did you mean 'duration'"),
        ("<param type='comp' name='eye-wnk'/>", 1, "did you mean 'eye-wink'"),
        ("<excl ev_name='a'>\n<expr ev_val='1' type='xyz'/></excl>", 2, "unknown expression"),
        (turn(duration="-1s"), 1, "must not be negative"),
        (turn(begin="soon"), 1, "must be a time"),
        (turn(duration="nan"), 1, "must be a time"),
        (turn(duration="1,5s"), 1, "must be a time"),
        (turn(begin="2s", end="1s"), 1, "before it begins"),
        (turn(duration="2h"), 1, "one hour"),
        (turn(repeat="1.5"), 1, "whole number"),
        ("<expr type='joy' value='150'/>", 1, "between 0 and 100"),
        ("<fap type='69' value='1'/>", 1, "1 to 68"),
        ("<fap type='3' value='-1'/>", 1, "between 0 and"),
        ("<au type='26' side='left'/>", 1, "has no sides"),
        ("<au type='30'/>", 1, "needs side"),
        ("<seq>\nhello</seq>", 2, "only <talk> holds text"),
        ('<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY b "c">]>\n<fml>&b;</fml>', 2, "entity"),
        ("<seq repeat='999'>" * 4 + "</seq>" * 4, 1, "100,000"),
        (turn(repeat="9" * 5000), 1, "100,000"),
        ("<seq>" * 5000, 1, "nested deeper"),
        ("<fml-apml><bml/></fml-apml>", 1, "Greta"),
        (" ", 1, "no FML elements"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_scripts_name_line_and_cause(script, line, cause):
    with pytest.raises(MienError, match=f"^a.fml:{line}: .*{cause}"):
        parsed(script, "a.fml")


def test_gretas_samples_are_recognised(shared):
    samples = list((shared / "samples" / "fml_apml").glob("*.xml"))
    assert samples
    for path in samples:
        with pytest.raises(MienError, match="FML-APML"):
            readers.read(path, ReadContext())


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + WINK.encode(),
        WINK.encode("utf-16"),
        WINK.encode("utf-16-be"),
        WINK.replace("\n", "\r\n\r\n").encode(),
        WINK.upper().encode(),
        ("\n<?xml version='1.0' encoding='UTF-16'?><!DOCTYPE fml>" + WINK).encode(),
        ("<!-- café -->" + WINK).encode("cp1252"),
    ],
    ids=range(7),
)
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "a.fml").write_bytes(saved)
    assert scheduled(readers.read(tmp_path / "a.fml", ReadContext())) == scheduled(WINK)


@given(st.integers(0, len(WINK)), st.integers(0, 8), st.text(max_size=6))
def test_any_damage_loads_or_gives_a_mien_error(where, cut, inserted):
    with contextlib.suppress(MienError):
        clip = played(STILL + WINK[:where] + inserted + WINK[where + cut :], 1)
        assert all(np.isfinite(values).all() for values in clip.channels.values())


def container(tag, passes, children):
    texts, lengths = zip(*children, strict=True)
    once = sum(lengths) if tag == "seq" else max(lengths)
    return f"<{tag} repeat='{passes}'>{''.join(texts)}</{tag}>", passes * once


_TREES = st.recursive(
    st.integers(0, 2000).map(lambda ms: (turn(duration=ms), ms)),
    lambda inner: st.builds(
        container, st.sampled_from(["seq", "par"]), st.integers(1, 3), st.lists(inner, min_size=1)
    ),
    max_leaves=8,
)


@given(_TREES)
def test_sequences_add_and_parallels_take_the_longest(tree):
    assert parsed(tree[0]).duration == pytest.approx(tree[1] / 1000)
