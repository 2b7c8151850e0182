"""Other languages, Whisper and neural voices."""

import json
import re
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.audio import acoustics, analysis, models
from addon.audio.speech import espeak, piper, pronunciation, singing, synthesis
from addon.errors import MienError
from addon.formats import textgrid, wav
from addon.jobs import finish, in_thread
from addon.model import line_editing
from addon.model.phones import Phone, ipa_names, is_vowel
from addon.model.sound import RATE, Audio, AudioAnalysis, Line, Voice

NEURAL = Voice(variant="en_US-ljspeech-medium")
CLOSURES = {"P", "B", "M"}


def recording(path):
    return Audio(wav.read(path, RATE).samples[:, 0], RATE)


def heard(audio, transcript="", language=None, heard_as="speech"):
    line = Line(
        audio.seconds, audio=audio, transcript=transcript, language=language, heard_as=heard_as
    )
    return finish(analysis.analyse_lines([line], "en-us", print))[line].analysis


def found_share(phones, spans):
    ours = [phone for phone in phones if phone.name in CLOSURES]
    return np.mean(
        [
            any(phone.start < end + 0.04 and phone.end > start - 0.04 for phone in ours)
            for start, end in spans
        ]
    )


def french(shared):
    path = shared / "samples" / "speech_other_languages" / "fr_F_F_B003-P8.wav"
    rows = [row.split("\t") for row in path.with_suffix(".phones.tsv").read_text().splitlines()]
    spans = [(float(start), float(end)) for start, end, name in rows if name in ("p", "b", "m")]
    return recording(path), path.with_suffix(".txt").read_text(encoding="utf-8"), spans


def test_french_lips_close_and_round_with_a_transcript(shared):
    audio, words, spans = french(shared)
    found = heard(audio, words, "fr")
    assert found_share(found.phones, spans) > 0.85
    rue = next(word for word in found.words if word.text == "rue")
    assert [phone.name for phone in found.phones if rue.start <= phone.start < rue.end][-1] == "UW"


def test_whisper_hears_the_language_and_the_words(shared):
    audio, _, spans = french(shared)
    found = heard(audio)
    assert "porte" in [word.text for word in found.words]
    assert found_share(found.phones, spans) > 0.75


@pytest.mark.parametrize(
    ("text", "language", "has", "lacks"),
    [("sabe", "es", "BH", "B"), ("ты", "ru", "IH", "UW"), ("今日は", "ja", "W", "L")],
)
def test_a_language_keeps_its_own_sounds(text, language, has, lacks):
    names = [
        phone.name for phone in synthesis.synthesize_line(text, Voice(language)).analysis.phones
    ]
    assert has in names
    assert lacks not in names


def sounds(text, voice):
    return [phone.name for phone in synthesis.synthesize_line(text, voice).analysis.phones]


@pytest.mark.parametrize(
    ("written", "kana"),
    [
        ("3本", "サンボン"),
        ("1杯", "イッパイ"),
        ("あと10分", "アトジュップン"),
        ("君の声", "キミノコエ"),
        ("今日は晴れ", "キョーワハレ"),
        ("６匹と300円", "ロッピキトサンビャクエン"),  # noqa: RUF001
        ("一人で4月1日", "ヒトリデシガツツイタチ"),
    ],
)
def test_japanese_is_read_among_its_neighbours(written, kana):
    said = sounds(written, Voice("ja"))
    assert said == [phone.name for phone in espeak.speak(kana, Voice("ja"))[1]]
    assert "UW" not in said, "neither its u nor its n rounds the lips"


def test_arabic_gets_its_vowels_and_a_tone_is_no_vowel():
    assert sounds("مدرسة جديدة", Voice("ar"))[:5] == ["M", "AA", "D", "R", "AA"]
    _, ways = pronunciation.pronounced("银 是", "cmn")
    assert [ways[word][0].phones for word in "银是"] == [["Y", "IY", "N"], ["SH", "IH"]]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("ป้ามาบ้าน", "th"),
        ("שלום", "he"),
        ("မင်္ဂလာပါ", "my"),
        ("привет", "en-us"),
        ("你好", "hak"),
        ("漢字", "ko"),
        ("дунё", "uz"),
        ("ສະບາຍດີ", "vi"),
    ],
)
def test_what_would_be_garbled_is_refused(text, language):
    with pytest.raises(MienError, match="cannot read"):
        synthesis.check(text, Voice(language))
    with pytest.raises(MienError, match="cannot read"):
        heard(Audio(espeak.speak("Mama", Voice())[0].samples, RATE), text, language)


def test_a_lone_greek_letter_is_named_in_any_language():
    assert sounds("π", Voice()) == ["P", "AY"]


def test_every_listed_language_can_speak():
    assert all(espeak.transcribe(["12 a"], language)[0] for language in espeak.languages())


def test_a_spoken_line_knows_when_its_words_are():
    found = synthesis.synthesize_line("My 2 big maps.", Voice()).analysis
    assert [word.text for word in found.words] == ["my", "2", "big", "maps"]
    firsts = [
        next(phone.name for phone in found.phones if phone.start == word.start)
        for word in found.words
    ]
    assert firsts == ["M", "T", "B", "M"]


def grid(*rows):
    head = f'"ooTextFile" "TextGrid" -0.01 1 1 "IntervalTier" "MAU" -0.01 1 {len(rows)} '
    return textgrid.parse(head + " ".join(f'{a} {b} "{name}"' for a, b, name in rows), "a", print)[
        0
    ]


def test_sampa_and_a_negative_start_are_read():
    phones = grid(
        (-0.01, 0.2, "S"), (0.2, 0.4, "@"), (0.4, 0.6, "<p:>"), (0.6, 0.8, "y:"), (0.8, 1, "N")
    )
    assert [phone.name for phone in phones] == ["SH", "AH", "UW", "NG"]
    assert phones[0].start == 0
    assert ipa_names("cʷ") == ["K", "W"]


def test_a_held_vowel_lasts_as_long_as_its_note():
    level = np.r_[np.full(200, -20.0), np.full(50, -70.0)]
    phones = singing.sustained(
        [Phone("L", 0, 0.1), Phone("AA", 0.1, 0.3), Phone("M", 0.3, 0.4)], level, level < -60
    )
    assert phones[1].end == pytest.approx(1.9, abs=0.05)
    assert phones[2].start == phones[1].end


def test_a_song_has_both_lips_and_a_mood(shared):
    audio, words, _ = french(shared)
    found = heard(
        replace(audio, samples=audio.samples[: 5 * RATE]), " ".join(words.split()[:6]), "fr", "song"
    )
    assert found.moods
    assert found.words


def test_a_neural_voice_times_its_own_phones_and_says_a_line_the_same_again(with_models):
    text = "Bob paid my bill. Maybe people object."
    line = synthesis.synthesize_line(text, NEURAL)
    level = acoustics.voice_levels(line.audio)

    def loudness(chosen):
        return np.mean(
            [
                level[round(50 * (phone.start + phone.end))]
                for phone in line.analysis.phones
                if chosen(phone.name)
            ]
        )

    assert loudness(is_vowel) > loudness(lambda name: name in ("P", "B")) + 8
    piper.speak.cache_clear()
    by_file = replace(NEURAL, variant=str(models.named(NEURAL.variant).required_paths()[0]))
    assert synthesis.synthesize_line(text, by_file).audio.checksum == line.audio.checksum
    assert synthesis.synthesize_line(text, replace(NEURAL, rate=240)).seconds < 0.85 * line.seconds
    with pytest.raises(MienError, match="unknown speaker"):
        synthesis.check(text, replace(NEURAL, speaker="3"))


@pytest.fixture
def voice_with(with_models, tmp_path):
    """The fetched voice under an accented name, with changes to its settings."""

    def changed(**changes):
        model, settings = models.named(NEURAL.variant).required_paths()
        (path := tmp_path / "tugão.onnx").symlink_to(model)
        Path(f"{path}.json").write_text(json.dumps(json.loads(settings.read_bytes()) | changes))
        return Voice(variant=str(path))

    return changed


@pytest.mark.parametrize(
    ("language", "text", "marks"),
    [
        ("en-us", "Dr. Smith met Mrs. J. Brown. Why?", [".", "?"]),
        ("cmn", "你好\uff0c世界。你好吗\uff1f", [",.", "?"]),
        ("hi", "मेरा नाम राम है। आप कैसे हैं?", [".", "?"]),
    ],
)
def test_a_neural_voice_gets_each_sentence_with_its_punctuation(voice_with, language, text, marks):
    sentences = piper._sentences(piper._load(voice_with(espeak={"voice": language})), text)
    # In Mandarin, eSpeak NG also writes a dot within a syllable.
    assert ["".join(re.findall(r"[,.?](?= |$)", "".join(each))) for each in sentences] == marks


def test_a_voice_that_reads_letters_is_given_letters(voice_with):
    voice = voice_with(phoneme_type="text")
    assert [*piper._sentences(piper._load(voice), "Phone")] == [[*"phone"]]
    assert sounds("Phone", voice) == ["F", "OW", "N"]


def test_a_voice_of_another_kind_is_refused(voice_with):
    with pytest.raises(MienError, match="phoneme_type is 'pinyin'"):
        synthesis.check("a", voice_with(phoneme_type="pinyin"))


def test_a_missing_or_damaged_voice_says_so():
    with pytest.raises(MienError, match="mien models fetch en_US-ljspeech-medium"):
        synthesis.synthesize_line("a", NEURAL)
    models.folder().mkdir()
    for suffix in (".onnx", ".onnx.json"):
        (models.folder() / f"{NEURAL.variant}{suffix}").write_text("{}")
    with pytest.raises(MienError, match="damaged"):
        synthesis.synthesize_line("a", NEURAL)


def test_speaking_stops_when_its_job_is_closed():
    misses, threads = espeak.speak.cache_info().currsize, threading.active_count()
    job = in_thread(lambda: (time.sleep(0.1), espeak.speak("A long story. " * 2000, Voice())))
    next(job)
    job.close()
    assert espeak.speak.cache_info().currsize == misses
    assert threading.active_count() == threads


@given(st.integers(0, 7), st.floats(-1, 1))
def test_a_dragged_phone_keeps_the_order_and_moves_only_its_neighbours(index, shift):
    phones = [Phone("AA", 0.1 * count, 0.1 * count + 0.1) for count in range(8)]
    moved = line_editing.retimed(AudioAnalysis(phones), "phones", {index: shift}).phones
    assert all(phone.end > phone.start for phone in moved)
    assert np.diff([phone.start for phone in moved]).min() > 0
    assert all(
        moved[other] == pytest.approx(phones[other]) for other in range(8) if abs(other - index) > 1
    )
