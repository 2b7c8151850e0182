"""What is heard in a voice besides its words, and how a typed line takes a feeling."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.audio import analysis
from addon.audio.speech import hearing, pitch, synthesis
from addon.cli import main
from addon.errors import MienError
from addon.formats.line_analysis import analysis_document, parse_analysis
from addon.jobs import finish
from addon.model.emotions import place_of
from addon.model.phones import Phone
from addon.model.sound import RATE, Audio, AudioAnalysis, Line, Voice
from addon.model.vocal_emotions import heard_emotions
from tools.hearing import corpus, made_up

from ..scripts import line_script, played, scheduled

TEXT = "I never said that you could borrow my bicycle."


@pytest.fixture(scope="module")
def sound(shared):
    from addon.blender.sound.decoding import decode

    return lambda name: decode(shared / "samples" / name)


def ravdess(kind, actor):
    return f"emotional_speech/ravdess/03-01-0{kind}-0{1 + (kind > 1)}-01-01-0{actor}.flac"


def heard(audio, **how):
    line = Line(audio.seconds, audio=audio, heard_as="speech", **how)
    return finish(analysis.analyse_lines([line], "en-us", print))[line]


@pytest.mark.parametrize("actor", [1, 2, 3, 4])
def test_a_happy_take_smiles_and_an_angry_one_frowns(sound, actor):
    neutral, happy, angry = (
        played(line_script(heard(sound(ravdess(kind, actor))))) for kind in (1, 3, 5)
    )
    assert happy.track("AU12_L").max() > angry.track("AU12_L").max()
    assert angry.track("AU04_L").max() > neutral.track("AU04_L").max() + 0.1


@pytest.mark.parametrize(
    "name", ["LJ050-0276.wav", "arctic_a0009.wav", "7127_75947_000010_000000.wav"]
)
def test_a_calm_narrator_stays_calm_and_never_laughs(sound, name):
    found = heard(sound(f"speech/{name}")).analysis
    assert max(max(heard_emotions(feeling.pad).values()) for feeling in found.feelings) < 0.12
    assert {noise.kind for noise in found.noises} <= {"breath"}


def test_a_shout_is_bigger_than_a_whisper_at_the_same_level(sound):
    plain = sound(ravdess(1, 2))
    takes = made_up.whispered(plain, np.random.default_rng(1)), plain, sound(ravdess(5, 2))
    jaws = []
    for take in takes:
        level = Audio(take.samples / np.abs(take.samples).max(), RATE)
        line = heard(level, transcript="Kids are talking by the door")
        jaws.append(played(line_script(line)).track("AU26").max())
    assert 1.3 * jaws[0] < jaws[1] < jaws[2] / 1.1


@pytest.mark.parametrize(("kind", "channel"), [("laugh", "AU12_L"), ("sigh", "AU43_L")])
def test_a_laugh_or_a_sigh_is_recognised_and_acted(sound, kind, channel):
    voice = sound("speech/arctic_a0009.wav")
    audio, phones = made_up.with_sound(
        kind, voice, heard(voice).analysis.phones, np.random.default_rng(3)
    )
    truth = next(phone for phone in phones if phone.name == kind)
    line = heard(Audio(np.pad(audio.samples, RATE), RATE))
    (found,) = (noise for noise in line.analysis.noises if noise.kind != "breath")
    assert found.kind == kind
    assert found.start - 1 == pytest.approx(truth.start, abs=0.25)
    assert played(line_script(line)).track(channel).max() > 0.5


def test_breaths_are_heard_in_the_pauses(sound):
    found = heard(sound("speech_other_languages/fr_F_F_B003-P9.wav")).analysis
    breaths = [noise for noise in found.noises if noise.kind == "breath"]
    assert len(breaths) >= 2
    assert not any(a.start < b.end and b.start < a.end for a in breaths for b in found.phones)


@given(st.floats(80, 450), st.sampled_from([16000, 22050]))
def test_the_pitch_of_any_voice_is_found(hertz, rate):
    turns = 2 * np.pi * hertz * np.arange(rate // 4) / rate
    samples = sum(np.sin(turns * harmonic) / harmonic for harmonic in range(1, 12))
    found = pitch.track(Audio(samples.astype(np.float32), rate))[3:-3]
    assert found == pytest.approx(12 * np.log2(hertz), abs=0.3)


def test_noise_has_no_pitch():
    noise = np.random.default_rng(0).normal(size=RATE).astype(np.float32)
    assert np.isnan(pitch.track(Audio(noise, RATE))).all()


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(2, 6)), min_size=1, max_size=8),
    st.integers(0, 99),
)
def test_the_path_keeps_what_lasts_and_passes_over_a_flicker(runs, place):
    truth = np.repeat(*np.transpose(runs))
    scores = np.where(np.arange(5) == truth[:, None], 0.0, -5.0)
    scores[place % len(truth), 4] = 0.9
    assert hearing._likeliest_path(scores).tolist() == truth.tolist()


def test_what_is_heard_is_stored_whole_and_an_older_line_still_reads(sound):
    found = heard(sound(ravdess(5, 1))).analysis
    again = parse_analysis(analysis_document(found))
    assert again.feelings == found.feelings != []
    assert [phone.pitch for phone in again.phones] == [phone.pitch for phone in found.phones]
    old = {"phones": [["AA", 0.1, 0.2, 0.5, 0.9]], "moods": [], "beats": []}
    assert parse_analysis(old) == AudioAnalysis([Phone("AA", 0.1, 0.2, 0.5, 0.9)])


@pytest.mark.parametrize("variant", ["m3", "en_US-ljspeech-medium"])
def test_a_feeling_changes_a_typed_lines_pace_pitch_and_force(with_models, variant):
    sad, plain, angry = (
        synthesis.synthesize_line(TEXT, Voice(variant=variant, feeling=place_of(name, 1)))
        for name in ("sadness", "", "anger")
    )
    assert sad.seconds > plain.seconds > angry.seconds
    low, usual, high = (np.nanmedian(pitch.track(line.audio)) for line in (sad, plain, angry))
    assert low + 0.5 < usual < high - 0.5
    assert sad.audio.samples.std() < plain.audio.samples.std() < angry.audio.samples.std()
    assert np.abs(angry.audio.samples).max() <= 1
    assert all(abs(line.seconds - line.analysis.phones[-1].end) < 0.5 for line in (sad, angry))


@pytest.mark.parametrize(
    ("script", "is_sad"),
    [
        ("<emotion type='sadness'/>{}", True),
        ("<par>{}<expr type='sad'/></par>", True),
        ("<seq duration='9s'><expr type='sad'/>{}<hdmv yaw='5'/></seq>", True),
        ("<emotion type='sadness'/><wait duration='9s'/>{}", False),
        ("<expr type='sad'/><expr type='neutral'/>{}", False),
    ],
)
def test_a_script_speaks_with_the_emotion_that_shows(script, is_sad):
    plain, felt = (scheduled(own.format(f"<talk>{TEXT}</talk>")) for own in ("{}", script))
    assert (felt.sounds[0].duration > 1.08 * plain.sounds[0].duration) == is_sad
    assert "seq" not in script or felt.duration == pytest.approx(9)


def test_a_fetched_voice_is_the_default_for_its_language(with_models):
    assert synthesis.chosen(Voice()).variant == "en_US-ljspeech-medium"
    assert (
        synthesis.synthesize_line("Hi", Voice()).seconds
        == synthesis.synthesize_line("Hi", synthesis.chosen(Voice())).seconds
    )
    for own in (Voice("de"), Voice(variant="f3"), Voice(pitch=70), Voice(speaker="bm_george")):
        assert synthesis.chosen(own) == own


@pytest.mark.parametrize("speaker", ["", "bm_george"])
def test_kokoro_shuts_the_lips_where_its_sound_does(with_kokoro, speaker):
    line = synthesis.synthesize_line(
        text := "Maybe Bob has my map. I hope so!", Voice(speaker=speaker)
    )
    assert line.audio.rate == 24000
    aligned = heard(corpus.resampled(line.audio), transcript=text).analysis
    ours, theirs = (
        [phone for phone in own.phones if phone.name in ("P", "B", "M")]
        for own in (line.analysis, aligned)
    )
    assert len(theirs) == 8
    assert all(b.start - 0.04 <= a.start <= b.end for a, b in zip(ours, theirs, strict=True))
    with pytest.raises(MienError, match="unknown speaker"):
        synthesis.check(text, Voice(variant="kokoro", speaker="nobody"))


def test_the_command_can_switch_the_heard_emotion_off(shared, tmp_path):
    frowns = []
    for amount in ("1", "0"):
        take, out = shared / "samples" / ravdess(5, 1), tmp_path / f"{amount}.csv"
        assert main(["bake", str(take), "--heard-emotion", amount, "-o", str(out)]) == 0
        rows = csv.DictReader(out.read_text().splitlines())
        frowns.append(max(float(row.get("AU04_L", 0)) for row in rows))
    assert frowns[0] > 0.3 > frowns[1]
