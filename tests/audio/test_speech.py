import contextlib
import json
import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.audio import acoustics, music
from addon.audio.speech import espeak, matching, narrow_paths, sphinx
from addon.errors import MienError
from addon.formats import speech_files, textgrid, wav
from addon.formats.read_context import ReadContext
from addon.model.phones import KNOWN, SILENCE, Phone, ipa_names, phrases, spread
from addon.model.sound import RATE, Audio, AudioAnalysis, Line, Voice

from ..scripts import line_script, onsets, played, scheduled

SENTENCE = "Bob bought a map of Mexico, and Pam put 12 plums in the basket for Zbigniew."


def said(phones, **more):
    return played(line_script(Line(phones[-1].end + 1, analysis=AudioAnalysis(phones))), **more)


def closures(phones):
    return [(phone.start + phone.end) / 2 for phone in phones if phone.name in ("P", "B", "M")]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Speech whose true phones are known."""
    audio, phones = espeak.speak(SENTENCE, Voice(variant="m3", rate=140))
    wav.write(audio, path := tmp_path_factory.mktemp("sound") / "a.wav")
    return Audio(wav.read(path, RATE).samples[:, 0], RATE), phones


def heard(audio, **how):
    warnings = []
    clip = played(
        line_script(Line(audio.seconds, "a.wav", audio=audio, **how)), 30, warn=warnings.append
    )
    return clip, warnings


def found_share(clip, times):
    shut = clip.times[clip.track("viseme_PP") > 0.7]
    return np.mean([np.abs(shut - time).min() < 0.08 for time in times])


def test_a_talk_lasts_as_long_as_its_speech():
    slow, quick = (
        scheduled(f"<talk rate='{rate}'>Forty-two, señor!</talk><hdmv yaw='1'/>")
        for rate in (100, 300)
    )
    for talk, turn in (slow.moves, quick.moves):
        assert turn.start == talk.line.audio.seconds >= talk.line.analysis.phones[-1].end
    assert slow.moves[1].start > 2 * quick.moves[1].start


@pytest.mark.parametrize(
    ("text", "language", "sounds"),
    [("5", "en", "F AY V"), ("5", "de", "F UH N F"), ("où", "fr_FR", "UW")],
)
def test_numbers_and_accents_are_spoken(text, language, sounds):
    assert [phone.name for phone in espeak.speak(text, Voice(language))[1]] == sounds.split()


@pytest.mark.parametrize(
    ("talk", "cause"),
    [
        ("<talk voice='nobody'>Hi</talk>", "unknown voice"),
        ("<talk lang='klingon!'>Hi</talk>", "unknown language"),
        ("<talk rate='5'>Hi</talk>", "between 80 and 450"),
        ("<talk>...</talk>", "nothing to pronounce"),
    ],
)
def test_a_line_that_cannot_be_spoken_says_why(talk, cause):
    with pytest.raises(MienError, match=f"^script:2: .*{cause}"):
        played("\n" + talk)


@given(
    st.lists(st.sampled_from(sorted(KNOWN - {SILENCE})), min_size=1, max_size=25),
    st.floats(0.04, 0.2),
)
def test_any_phones_close_on_a_frame_at_24_fps_and_then_rest(names, pace):
    phones = spread(names, 0.5, 0.5 + pace * len(names))
    clip = said(phones)
    for time in closures(phones):
        assert clip.track("viseme_PP")[np.abs(clip.times - time) <= 0.05].max() == pytest.approx(1)
    visemes = np.array([values for name, values in clip.channels.items() if "viseme" in name])
    assert visemes.sum(axis=0).max() < 1.45
    assert not visemes[:, [0, -1]].any()


@pytest.mark.parametrize(("phone", "viseme"), [("L", "nn"), ("TH", "TH"), ("D", "DD")])
def test_the_tongue_reaches_the_teeth_on_a_frame_however_quick_the_word(phone, viseme):
    for start in np.linspace(0.3, 0.34, 5):
        clip = said(spread(["AA", phone, "AA"], start, start + 0.2))
        assert clip.track(f"viseme_{viseme}").max() > 0.4


def test_rounding_anticipates_through_consonants():
    stew, steep = (said(spread(["S", "T", vowel], 0.3, 0.65), fps=100) for vowel in ("UW", "IY"))
    assert stew.track("viseme_U")[35] > 0.5 > 0 == steep.track("viseme_U")[35]


def test_the_jaw_follows_loudness_stress_and_articulation():
    def drop(**manner):
        return said([Phone("AA", 0.2, 0.5, **manner)]).track("AU26").max()

    assert drop(force=1) > 2 * drop(force=0.5)
    assert drop(stress=1) > 1.5 * drop(stress=0)
    mumbled, plain, over = (
        played(f"<param name='articulation' value='{by}'/><talk>papa</talk>").channels
        for by in (-100, 0, 100)
    )
    for name in ("AU26", "viseme_aa"):
        assert mumbled[name].max() < 0.7 * plain[name].max() < 0.6 * over[name].max()
    assert mumbled["viseme_PP"].max() == 1


def test_speech_fires_cues_and_blinks_favour_its_pauses():
    talk = "<talk>Well, I never. What a day this has been for all of us. Come in, do!</talk>" * 8
    deaf = "<param name='impulse-threshold' value='200'/><param name='emphasis-threshold' value='200'/>"
    talk = f"<param name='speech-motion' value='0'/>{talk}"
    lively, level = played(talk), played(deaf + talk)
    assert (
        len(onsets(lively.track("head_pitch") < -2))
        > len(onsets(level.track("head_pitch") < -2)) + 5
    )
    ends = [
        move.start + end
        for move in scheduled(talk).sounds
        for _, end in phrases(move.line.analysis.phones)
    ]
    blinks = lively.times[onsets(lively.channels["AU45_L"] > 0)]
    assert np.mean(np.abs(blinks[:, None] - ends).min(axis=1) < 0.06) > 0.6


def test_a_transcript_with_a_name_and_a_number_aligns(recording):
    audio, phones = recording
    clip, warnings = heard(audio, transcript=SENTENCE)
    assert found_share(clip, closures(phones)) >= 0.9
    assert not warnings


@pytest.mark.parametrize(
    "transcript",
    [
        SENTENCE.replace("a map of Mexico", ""),
        SENTENCE.replace("Mexico, and", "the shiny church, or else"),
    ],
)
def test_a_transcript_that_is_off_warns_and_still_closes(recording, transcript):
    audio, phones = recording
    clip, warnings = heard(audio, transcript=transcript)
    assert found_share(clip, closures(phones)) >= 0.7
    assert len(warnings) == 1
    assert warnings[0].startswith("a.wav: from ")


@pytest.mark.parametrize("language", [None, "de"])
def test_a_recording_alone_closes_the_lips_with_nothing_fetched(recording, language):
    audio, phones = recording
    clip, warnings = heard(Audio(np.pad(audio.samples, RATE), RATE), language=language)
    assert found_share(clip, np.add(closures(phones), 1)) >= 0.9
    assert len(onsets(clip.track("viseme_PP") > 0.7)) <= len(closures(phones))
    assert not any(values[:10].any() for name, values in clip.channels.items() if "viseme" in name)
    assert not warnings


def test_without_the_aligner_a_transcript_is_passed_over(recording, monkeypatch):
    monkeypatch.setattr(sphinx, "is_installed", lambda: False)
    clip, warnings = heard(recording[0], transcript="Bob bought a map")
    assert found_share(clip, closures(recording[1])) >= 0.9
    assert "no PocketSphinx" in warnings[0]


def test_a_silent_recording_is_refused():
    with pytest.raises(MienError, match=r"a\.wav: this recording is silent"):
        heard(Audio(np.zeros(RATE, np.float32), RATE))


def tune(beats_a_minute, level, fade):
    """Twenty seconds of chords that change on every beat."""
    times = np.arange(20 * RATE) / RATE
    beat, since = np.divmod(times, 60 / beats_a_minute)
    pitch = 330 * 2 ** (beat % 4 / 6)
    chord = sum(np.sin(2 * np.pi * pitch * ratio * since) for ratio in (1, 1.25, 1.5, 2, 3))
    return Audio((chord / 5 * level * np.exp(-since * fade)).astype(np.float32), RATE)


def test_music_sets_the_mood_and_the_head_keeps_its_beat():
    dance, dirge = (
        heard(audio, heard_as="music")[0] for audio in (tune(120, 0.7, 5), tune(56, 0.02, 0.5))
    )
    for name in ("arousal", "pleasure"):
        assert dance.channels[name][300] > dirge.channels[name][300] + 0.3
    assert not any("viseme" in name for name in dance.channels)
    audio = tune(120, 0.7, 5)
    beats = np.array(music.analyse(audio, acoustics.levels(audio)).beats)[:, 0]
    assert len(beats) > 36
    assert np.abs((beats + 0.25) % 0.5 - 0.25).max() < 0.04
    pitch = dance.channels["head_pitch"]
    assert pitch[60:540:15].mean() < pitch[68:548:15].mean() - 2


def timings(path):
    return speech_files.read_timings(path, ReadContext(), print).analysis.phones


def test_real_timings_read_alike_in_every_form(shared):
    samples = shared / "samples"
    forms = [timings(samples / "rhubarb" / f"readme_hi.{kind}") for kind in ("json", "tsv", "xml")]
    assert forms[0] == forms[1] == forms[2]
    assert [phone.name for phone in forms[0]] == ["AA", "EH", "IH"]
    assert timings(samples / "rhubarb" / "en_male_electricity.json")[0][:3] == ("IH", 0.1, 0.15)
    ipa = timings(samples / "textgrid" / "mfa_michael_long.TextGrid")
    assert [phone.name for phone in ipa[:5]] == ["M", "AA", "N", "T", "R"]
    assert ipa[-3].name == "AY"
    assert len(closures(timings(samples / "textgrid" / "acoustic_corpus_short.TextGrid"))) == 13
    with pytest.raises(MienError, match=r"no tier of phones.*'michael'"):
        timings(samples / "textgrid" / "two_speakers_no_phones.TextGrid")


GRID = '"ooTextFile"\n"TextGrid"\n0 1 <exists> 1\n"IntervalTier" "phones" 0 1 2\n0 .5 "tʃ"\n.5 1 "ˈaɪ"\n'  # noqa: RUF001
CUES = json.dumps({"mouthCues": [{"start": 0, "end": 1, "value": "A"}] * 2}, indent=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GRID[:-10], ":6: the file ends"),
        (GRID.replace(".5 1", "2 1"), ":6: this interval ends"),
        ("0.0\tX\n\n0.5\tQ\n", ":3: unknown mouth shape"),
        ("0.5\tA\n0.1\tX\n", ":2: the time goes back"),
        ('"Z"'.join(CUES.rsplit('"A"', 1)), ":9: unknown mouth shape"),
    ],
)
def test_damaged_timings_name_their_line(tmp_path, text, cause):
    (path := tmp_path / "a.txt").write_text(text, encoding="utf-16")
    with pytest.raises(MienError, match=cause):
        timings(path)


@given(st.integers(0, len(GRID)), st.integers(0, 6), st.text(max_size=5))
def test_any_damage_to_a_textgrid_reads_or_is_refused(where, cut, inserted):
    with contextlib.suppress(MienError):
        phones, _ = textgrid.parse(GRID[:where] + inserted + GRID[where + cut :], "a", print)
        assert all(phone.name in KNOWN and 0 <= phone.start <= phone.end for phone in phones)
    assert set(ipa_names(inserted)) <= KNOWN


@given(st.integers(1, 12), st.sets(st.integers(0, 1199), max_size=30))
def test_a_repeated_text_is_matched_to_its_own_repeat(repeats, unheard):
    words = [f"w{index}" for index in range(100)] * repeats
    caught = ["?" if index in unheard else word for index, word in enumerate(words)]
    runs = matching.anchors(words, caught)
    assert all(run.a == run.b for run in runs)
    assert sum(run.size for run in runs) >= len(words) - 2 * len(unheard) - 1


def test_c_libraries_get_ascii_paths_where_they_need_them(tmp_path, monkeypatch):
    (home := tmp_path / "Zoë").mkdir()
    (public := tmp_path / "Public").mkdir()
    (models := home / "models").symlink_to(sphinx._library().get_model_path())
    monkeypatch.setattr(narrow_paths, "NEEDS_ASCII", True)
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    monkeypatch.setenv("PUBLIC", str(public))
    monkeypatch.setenv("POCKETSPHINX_PATH", str(models))
    decoder = sphinx.Recogniser.expecting(["map"], {"map": ["M AE P"]})._decoder
    assert all(decoder.config[name].startswith(str(public)) for name in ("hmm", "lm", "dict"))
