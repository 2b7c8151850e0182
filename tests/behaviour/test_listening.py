"""Emotions that nobody has directed: those heard in its own voice, and a listener's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.behaviour.actor import Actor
from addon.behaviour.gaze import GazeTargets
from addon.behaviour.line_acting import Direction, acted
from addon.behaviour.performance import perform
from addon.jobs import finish
from addon.model.emotions import place_of
from addon.model.events import Inputs
from addon.model.persona import Persona
from addon.model.phones import spread
from addon.model.sound import AudioAnalysis, Feeling
from addon.model.timeline import Script, Timeline
from addon.model.vocal_emotions import HEARD, HEARD_PLACES, heard_emotions

from ..scripts import onsets, parsed

FPS, MIDDLE = 25, 60


def performed(*scripts, heard=None, gaze=None, seconds=8, **traits):
    scripts = [parsed(own) if isinstance(own, str) else own for own in scripts]
    scripts.append(Script.fixed(Timeline(duration=seconds)))
    actor = Actor(Persona(traits), heard=heard, sample_gaze=gaze)
    return finish(perform(scripts, actor, FPS, Inputs(), print)).clip


def voiced(emotion, direction=Direction()):  # noqa: B008
    heard = AudioAnalysis(
        spread(["N", "AH"] * 10, 1, 4), feelings=[Feeling(1, 4, *place_of(emotion, 0.6))]
    )
    return Script.fixed(Timeline(acted(heard, direction, 0, 0, 5), 5))


def frown(*scripts, **traits):
    return performed(*scripts, speech_motion=0, idle=0, **traits).track("AU04_L")


@given(st.tuples(*[st.floats(0, 1)] * 3))
def test_any_blend_of_the_heard_emotions_is_found_again_from_its_place(strengths):
    found = heard_emotions(strengths @ HEARD_PLACES)
    assert [found[name] for name in HEARD] == pytest.approx(strengths, abs=1e-9)


def test_a_heard_emotion_shows_for_its_phrase_as_the_personality_colours_it():
    plain = frown(voiced("anger"))
    assert plain[MIDDLE] == pytest.approx(0.6)
    assert plain[FPS] > 0.3
    assert not plain[[10, -1]].any()
    assert frown(voiced("anger"), neuroticism=1)[MIDDLE] > 0.75
    assert frown(voiced("anger"), heard_emotion=0.5)[MIDDLE] == pytest.approx(0.3)
    assert not frown(voiced("anger"), heard_emotion=0).any()
    assert performed(voiced("anger")).track("pleasure")[MIDDLE] < -0.25


@pytest.mark.parametrize(
    "direction",
    [
        "<expr type='joy' value='30'/>",
        "<emotion type='joy' value='30' duration='6s'/>",
        "<au type='12' value='50'/>",
    ],
)
def test_what_a_script_directs_wins_over_what_is_heard(direction):
    assert not frown(voiced("anger"), direction)[20:100].any()


def test_a_lines_direction_and_a_contrary_mood_win_too():
    assert not frown(voiced("anger", Direction("joy", 0.3))).any()
    assert not frown(voiced("anger", Direction(intensity=0))).any()
    assert frown(voiced("anger", Direction(intensity=0.4)))[MIDDLE] == pytest.approx(0.3)
    assert frown(voiced("anger"), valence=0.9)[MIDDLE] < 0.15


def reaction(emotion, *scripts, **traits):
    """What a speaker's feeling adds to a listener's face."""
    moved, plain = (
        performed(*scripts, heard=[Feeling(1, 4, *place_of(emotion, by))], **traits)
        for by in (0.9, 0)
    )
    return {
        name: moved.track(name) - plain.track(name)
        for name in {*moved.channels, "AU12_L", "AU09_L", "AU01_L"}
    }


def test_anger_makes_the_meek_flinch_and_the_assured_harden():
    meek, assured = (reaction("anger", dominance=by) for by in (-0.8, 0.8))
    assert meek["AU43_L"][FPS : FPS + 12].max() > 0.3 > np.max(assured.get("AU43_L", 0))
    assert meek["AU01_L"][MIDDLE] > 0.2 > assured["AU01_L"][MIDDLE]
    assert assured["AU09_L"][MIDDLE] > 0.15 > meek["AU09_L"][MIDDLE]


def test_the_warm_soften_and_smile_back_and_the_cold_do_not():
    for emotion, channel in (("sadness", "AU01_L"), ("joy", "AU12_L")):
        warm, cold = (reaction(emotion, affiliation=by)[channel][MIDDLE] for by in (0.2, -0.9))
        assert warm > 0.25 > 0.1 > cold


@pytest.mark.parametrize("fury", ["<emotion type='anger' duration='70s'/>", "<expr type='anger'/>"])
def test_a_furious_listener_does_not_nod(fury):
    heard = [Feeling(start, start + 2, 0, 0, 0) for start in range(2, 58, 3)]
    mild, furious = (
        len(
            onsets(
                np.diff(performed(script, heard=heard, seconds=60).track("head_pitch")[FPS:1500])
                < -0.6
            )
        )
        for script in ("<wait duration='1s'/>", fury)
    )
    assert mild > 8
    assert furious <= mild / 5


def test_a_frightened_listener_does_not_nod_and_a_directed_one_does_not_flinch():
    heard = [Feeling(1, 4, *place_of("anger", 0.9))]
    meek, plain = (performed(heard=heard, dominance=by) for by in (-0.8, 0))
    assert np.diff(meek.track("head_pitch")[100:115]).min() > -0.4
    assert meek.track("AU20_L")[MIDDLE] > 1.3 * plain.track("AU20_L")[MIDDLE]
    assert not performed("<expr type='joy'/>", heard=heard).track("AU20_L").any()


def test_a_speaker_who_is_looking_away_does_not_glance_further():
    long = AudioAnalysis(spread(["N", "AH"] * 20, 1, 5))
    line = Script.fixed(Timeline(acted(long, Direction(), 0, 0, 6), 6))
    clip = performed(line, "<expr type='thinking'/>", heard=[])
    assert np.ptp((clip.track("gaze_yaw") + clip.track("head_yaw"))[FPS:125]) < 6


def looking(place, turns_head=True):
    pivot = np.array([0.0, 75, -70])
    return lambda names, times: GazeTargets(
        {"it": np.tile(place, (len(times), 1))}, pivot, "it", turns_head
    )


@pytest.mark.parametrize("move", ["<emotion type='{}' duration='6s'/>", "<expr type='{}'/>"])
def test_shame_lowers_the_eyes_from_a_target_and_anger_keeps_them_on_it(move):
    clips = [
        performed(move.format(name), gaze=looking([0.0, -2000, 0]), idle=0)
        for name in ("shame", "anger")
    ]
    shame, anger = (
        clip.track("gaze_pitch")[MIDDLE] + clip.track("head_pitch")[MIDDLE] for clip in clips
    )
    assert shame < -20
    assert abs(anger) < 1


def test_the_eyes_can_look_alone():
    both, alone = (
        performed(gaze=looking([1000.0, -2000, 0], turns), idle=0) for turns in (True, False)
    )
    assert both.track("head_yaw")[-1] > 10
    assert not alone.track("head_yaw").any()
    assert alone.track("gaze_yaw")[-1] == pytest.approx(26.6, abs=0.1)
