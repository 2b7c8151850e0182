"""A voice among music and noise: the mouth moves for the voice alone."""

import numpy as np
import pytest

from addon.audio import analysis
from addon.errors import MienError
from addon.jobs import finish
from addon.model.sound import RATE, Audio, Line

LYRICS = "He turned sharply, and faced Gregson across the table."


@pytest.fixture(scope="module")
def sounds(shared):
    from addon.blender.sound.decoding import decode

    paths = {
        "song": "faults/files/40_song_with_band.ogg",
        "band": "samples/music/vibe_ace.ogg",
        "strings": "samples/music/brahms_hungarian_dance_5.ogg",
        "German": "samples/emotional_speech/emodb/03a01Nc.flac",
    }
    return {name: decode(shared / path).samples for name, path in paths.items()}


def heard(samples, **how):
    audio, warnings = Audio(samples.astype(np.float32), RATE), []
    line = Line(audio.seconds, "a.wav", audio=audio, **how)
    return finish(analysis.analyse_lines([line], "en-us", warnings.append))[line].analysis, warnings


@pytest.mark.parametrize("heard_as", ["auto", "speech"])
def test_room_tone_has_no_words_and_moves_no_mouth(heard_as):
    found, warnings = heard(np.random.default_rng(1).normal(0, 0.002, 3 * RATE), heard_as=heard_as)
    assert not found.words
    assert not found.phones
    assert "steady noise" in warnings[0]


@pytest.mark.parametrize("heard_as", ["auto", "song"])
def test_a_short_sting_is_music_and_has_no_words(sounds, heard_as):
    found, warnings = heard(sounds["band"][: int(3.5 * RATE)], heard_as=heard_as)
    assert found.moods
    assert not found.words
    assert not found.phones
    assert len(warnings) == 1


def test_the_language_is_taken_from_the_speech_after_an_intro(sounds):
    found, _ = heard(np.concatenate([sounds["strings"][: 31 * RATE], sounds["German"]]))
    assert [word.text for word in found.words][2:5] == ["liegt", "auf", "dem"]
    assert found.phones[0].start > 30.5


@pytest.mark.parametrize("transcript", [LYRICS, ""])
def test_a_singer_rests_while_the_band_plays(sounds, transcript):
    found, _ = heard(sounds["song"], heard_as="song", transcript=transcript)
    assert 2.8 < found.phones[0].start < 3.6
    assert 7.5 < found.phones[-1].end < 8.4


def test_a_voice_within_loud_music_is_not_guessed_at(sounds):
    song, times = sounds["song"][3 * RATE : 8 * RATE], np.arange(5 * RATE) / RATE
    pitches = np.outer([262, 330, 392], np.arange(1, 8)).ravel()
    organ = np.sin(2 * np.pi * np.outer(times, pitches)).sum(axis=1)
    samples = song / song.std() + 0.7 * organ / organ.std()
    with pytest.raises(MienError, match=r"a\.wav: this has both a voice and music"):
        heard(samples)
    assert heard(samples, transcript=LYRICS)[0].phones


def test_words_are_not_fitted_to_a_band(sounds):
    with pytest.raises(MienError, match="no voice was heard"):
        heard(sounds["strings"][: 5 * RATE], transcript=LYRICS)
