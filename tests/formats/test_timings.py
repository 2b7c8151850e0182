"""Timings from other programs: TextGrids in each alphabet, Rhubarb's cues and Moho's switches."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.audio.speech import espeak
from addon.errors import MienError
from addon.formats import phone_labels, readers, speech_files, textgrid
from addon.formats.read_context import ReadContext
from addon.model.phones import KNOWN, is_vowel
from addon.model.sound import Voice

from ..scripts import played


def grid(**tiers):
    """Each tier is its labels, a tenth of a second each. A name that ends in _ has points."""
    text = f'"ooTextFile" "TextGrid" 0 9 {len(tiers)}\n'
    for name, labels in tiers.items():
        labels, is_points = labels.split(" "), name.endswith("_")
        text += f'"{"TextTier" if is_points else "IntervalTier"}" "{name}" 0 9 {len(labels)}\n'
        for index, label in enumerate(labels):
            text += f'{index / 10} {"" if is_points else (index + 1) / 10} "{label}"\n'
    return text


def names(text):
    return " ".join(phone.name for phone in textgrid.parse(text, "a", pytest.fail)[0])


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("[SIL] ch eng2 sh e4 r iii4 x v3 [SIL]", "CH AH NG SH AH R IH SH UW"),
        ("sil ni3 hao3 zhi1 ma5 sp1", "N IY K AW CH IH M AA"),
        ("nǐ hǎo lǜ", "N IY K AW L UW"),
        ("silB k o N n i ch i w a pau y a sh i silE", "K O NG N IY CH IY W AA Y AA SH IY"),
        ("h# bcl b aa pcl p h#", "B B AA P P"),
        ("SIL_S M_B AA1_E {BR} {LG} <noise> (laughs)", "M AA"),
        ("<p:> S 2: n + t_S aI _", "SH O N CH AY"),
        ("[m] [a] /ʃ/ /y/", "M AA SH UW"),
        ("ʈʂʰ ə˧˥ ŋ m a˥", "CH AH NG M AA"),
    ],
)
def test_each_alphabet_gives_its_own_sounds_and_silence_none(labels, expected):
    assert names(grid(phones=labels)) == expected


@pytest.mark.parametrize(
    "tiers",
    [
        {"phoneme_": "s s", "phone": "m a"},
        {"phonemes": "sil sil", "phones": "m a"},
        {"telephone": "ringing stops", "Laute": "m a"},
        {"words": "I a", "sounds": "m a"},
        {"phonemes": "s sil", "phones": "m a"},
    ],
)
def test_the_tier_that_holds_the_phones_is_played(tiers):
    assert names(grid(**tiers)) == "M AA"


@pytest.mark.parametrize(
    ("tiers", "cause"),
    [
        ({"phones": "n ei5 h ou2 g wong2 d ung1 w aa2 s eoi2"}, "'phones' are not in ARPAbet"),
        ({"phones_": "m a"}, "no tier of phones in intervals"),
        ({"Ann_phones": "m a sil", "Bob_phones": "sil sil m a p"}, "different speakers"),
    ],
)
def test_a_grid_that_cannot_be_played_rightly_is_refused(tiers, cause):
    with pytest.raises(MienError, match=cause):
        names(grid(**tiers))


@given(st.lists(st.text("aeinghszSNE@:1245[]<>_ əʃ˥", min_size=1, max_size=4), max_size=6))
def test_any_labels_are_known_phones_or_no_alphabet(labels):
    labels = [*filter(None, map(phone_labels.spoken, labels))]
    if alphabet := phone_labels.alphabet_of(labels, 1.0):
        for label in labels:
            phones = alphabet.read(label, 0, 1)
            assert phones[-1].end == pytest.approx(1)
            assert {phone.name for phone in phones} <= KNOWN


def test_real_mandarin_and_czech_grids(shared):
    def read(name):
        path = shared / "faults" / "files" / name
        return speech_files.read_timings(path, ReadContext(), pytest.fail).analysis.phones

    mandarin = read("43_mandarin_SSB00050015.TextGrid")
    assert (mandarin[0].start, mandarin[-1].end) == pytest.approx((0.5, 4.93))
    assert [phone.name for phone in mandarin if 2.9 < phone.start < 3.1] == ["CH"]
    assert [phone.name for phone in read("44_czech_H.TextGrid")[:4]] == ["Y", "AA", "K", "IY"]


@pytest.mark.parametrize("fps", [12, 24, 60])
@pytest.mark.parametrize(
    "text",
    [
        "MohoSwitch1\n1 rest\n5 MBP\n8 AI\n24 rest\n",
        "MohoSwitch1\n5 MBP\n8 AI\n",
        "0.0\tA\n0.2\tF\n0.6\tX\n",
        grid(phones="m a a a"),
    ],
)
def test_the_mouth_is_at_rest_when_the_timings_are_over(tmp_path, text, fps):
    (path := tmp_path / "a.dat").write_text(text)
    clip = played(readers.read(path, ReadContext()), fps)
    mouth = np.array([track for name, track in clip.channels.items() if "viseme" in name])
    assert mouth.max() > 0.9
    assert mouth[:, -1].max() < 0.01
    assert clip.track("AU26")[-1] < 0.01


def test_times_in_milliseconds_are_refused(tmp_path):
    (path := tmp_path / "a.tsv").write_text("0\tA\n120\tB\n250\tD\n400\tX\n")
    with pytest.raises(MienError, match="must be in seconds"):
        readers.read(path, ReadContext())


@pytest.mark.parametrize(("written_at", "scene_fps"), [(24, 30), (30, 24), (12, 24), (24, 24)])
def test_a_moho_file_is_read_at_the_rate_that_fits_its_recording(tmp_path, written_at, scene_fps):
    audio, phones = espeak.speak("Stop. Who goes there, at this hour? Speak up.", Voice())
    rows = {}
    for phone in phones:
        rows[round(phone.start * written_at) + 1] = "AI" if is_vowel(phone.name) else "etc"
        rows[round(phone.end * written_at) + 1] = "rest"
    (path := tmp_path / "a.dat").write_text(
        "MohoSwitch1\n" + "".join(f"{frame} {mouth}\n" for frame, mouth in rows.items())
    )
    (tmp_path / "a.wav").touch()
    context = ReadContext(fps=scene_fps, decode=lambda path, warn: audio)
    line = speech_files.read_timings(path, context, pytest.fail)
    assert line.timed_phones[-1].end == pytest.approx(phones[-1].end, abs=1 / written_at)
