"""The head, the brows, the eyes and the breath of one who speaks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.behaviour.actor import Actor
from addon.behaviour.performance import perform
from addon.jobs import finish
from addon.model.channels import HEAD
from addon.model.events import Inputs
from addon.model.moves import Sound
from addon.model.persona import Persona
from addon.model.phones import Phone
from addon.model.sound import AudioAnalysis, Line, Noise
from addon.model.timeline import Script, Timeline

from ..scripts import onsets, played

FPS = 50
UNMARKED = {"impulse_threshold": 2.0, "emphasis_threshold": 2.0}


def syllables(count, start=1.0, stressed=(), last_pitch=0.0):
    phones = []
    for index in range(count):
        at, is_stressed = start + 0.22 * index, index in stressed
        pitch = last_pitch if index == count - 1 else 4.0 * is_stressed
        force = 1.0 if is_stressed else 0.6 - 0.01 * (index % 3)
        phones += [Phone("T", at, at + 0.07), Phone("AA", at + 0.07, at + 0.22, 0.5, force, pitch)]
    return phones


def spoken(phones, seed=0, start=0.0, noises=(), **traits):
    line = Line(phones[-1].end + 3, analysis=AudioAnalysis(phones, noises=[*noises]))
    timeline = Timeline(
        [Sound(line=line, start=start, duration=line.seconds)], start + line.seconds
    )
    actor = Actor(Persona(traits, UNMARKED), seed)
    return finish(perform([Script.fixed(timeline)], actor, FPS, Inputs(), print)).clip


def motion(phones, name, **how):
    """What speaking adds to a channel."""
    return spoken(phones, **how).track(name) - spoken(phones, speech_motion=0, **how).track(name)


@pytest.mark.parametrize("seed", range(3))
def test_a_speaker_is_neither_still_nor_wild(seed):
    talk = "<talk>I went down to the harbour, and the boat was gone. Who took it, and why?</talk>"
    clip = played(talk * 3, FPS, seed=seed)
    angles = np.column_stack([clip.track(name) for name in HEAD])
    assert ((angles.std(axis=0) > 1.2) & (angles.std(axis=0) < 4)).all()
    speeds = np.linalg.norm(np.diff(angles, axis=0), axis=1) * FPS
    assert np.mean(speeds < 2) < 0.15
    assert speeds.max() < 90
    assert np.percentile(clip.track("AU02_L"), 90) > 0.15


def test_the_head_dips_on_the_stresses_and_the_brows_rise():
    phones, peaks = syllables(24, stressed=(3, 8, 15, 20)), (1.15 + 0.22 * np.array([3, 8, 15, 20]))
    frames = np.round(peaks * FPS).astype(int)
    pitch, brows = (
        np.mean([motion(phones, name, seed=seed) for seed in range(6)], axis=0)
        for name in ("head_pitch", "AU02_L")
    )
    assert (pitch[frames] < (pitch[frames - 11] + pitch[frames + 11]) / 2 - 1).all()
    assert (brows[frames] > brows[frames - 22] + 0.1).all()


def test_a_question_lifts_the_head_and_the_brows_where_a_statement_settles():
    asked, stated = (spoken(syllables(4, last_pitch=pitch)) for pitch in (7, -3))
    end = round(1.93 * FPS)
    assert asked.track("head_pitch")[end] > stated.track("head_pitch")[end] + 3
    assert asked.track("AU02_L")[end] > 0.3 > 0.1 > stated.track("AU02_L")[end]


def test_one_amount_scales_it_and_personality_shapes_it():
    phones = syllables(4, stressed=(1,))  # This is too short for a look away.
    usual = motion(phones, "head_roll")
    doubled = spoken(phones, speech_motion=2).track("head_roll")
    assert doubled - spoken(phones).track("head_roll") == pytest.approx(usual)
    assert not spoken(phones, idle=0).track("head_roll").any()
    assert np.ptp(motion(phones, "head_roll", extraversion=1)) > 1.3 * np.ptp(usual)
    assert np.ptp(motion(phones, "head_roll", arousal=-1)) < 0.7 * np.ptp(usual)


@given(st.integers(1, 12), st.integers(0, 200), st.integers(0, 99))
def test_the_motion_moves_with_its_line_and_comes_to_rest(count, frames, seed):
    phones = syllables(count, stressed=(0, 5))
    here, later = (motion(phones, "head_roll", seed=seed, start=by / FPS) for by in (0, frames))
    assert later[frames + 20 :] == pytest.approx(here[20:], abs=1e-6)
    assert not here[-25:].any()


def test_the_eyes_leave_as_a_thought_starts_and_are_back_before_it_ends():
    left = []
    for seed in range(10):
        phones = syllables(14)
        away = np.hypot(
            *(
                motion(phones, f"gaze_{axis}", seed=seed)
                + motion(phones, f"head_{axis}", seed=seed)
                for axis in ("yaw", "pitch")
            )
        )
        left.append(away[round(1.3 * FPS)] > 5)
        assert away[round(3.9 * FPS)] < 1 or not left[-1]
    assert 4 <= sum(left) <= 9


def test_the_lips_stay_parted_through_a_short_pause_and_shut_in_a_long_one():
    short, long = (spoken([*syllables(3), *syllables(3, start=again)]) for again in (3.0, 5.0))
    assert short.track("AU25")[round(2.2 * FPS)] > 0.4
    assert long.track("AU25")[round(2.2 * FPS)] == 0


def test_a_breath_comes_before_each_phrase_or_where_it_is_heard():
    phones = [*syllables(3), *syllables(3, start=3.0)]
    for noises, expected in (((), [0.82, 2.82]), ([Noise("breath", 2.1, 2.5)], [0.82, 2.36])):
        nostrils = spoken(phones, noises=noises).track("AU38")
        firsts = onsets(nostrils > 0.2)
        peaks = [first + nostrils[first : first + 30].argmax() for first in firsts]
        assert np.divide(peaks, FPS) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize(
    ("name", "channel", "throbbing"),
    [
        ("laugh", "AU12_L", True),
        ("sob", "AU15_L", True),
        ("gasp", "AU05_L", False),
        ("sigh", "AU43_L", False),
    ],
)
def test_a_script_can_ask_for_the_other_sounds(name, channel, throbbing):
    short, long = (
        played(f"<param name='idle' value='0'/><param name='{name}' duration='{seconds}s'/>", FPS)
        for seconds in (2, 4)
    )
    assert short.track(channel).max() > 0.5
    dips = [len(onsets(np.diff(clip.track("head_pitch")) < 0)) for clip in (short, long)]
    assert (dips[1] >= dips[0] + 3) == throbbing
