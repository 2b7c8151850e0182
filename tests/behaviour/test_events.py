import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.behaviour.actor import Actor
from addon.behaviour.player import Playback
from addon.errors import MienError
from addon.formats import readers
from addon.model.events import Event, Inputs, parse_event
from addon.model.moves import Sound
from addon.model.sound import Voice
from addon.resources import PRESETS

from ..scripts import parsed, played, scheduled, speaking_context

AGENT = """
<event name="userChoice" val="-1"/>
<param name="dominance" val="60"/><param name="affiliation" val="90"/>
<data name="reply-1" val="Hello"/><data name="reply-2" val="Fine"/>
<excl ev_name="userChoice" repeat="userChoice;4">
  <talk ev_val="1" name="reply-1"> </talk>
  <talk ev_val="2" name="reply-2"> </talk>
  <talk ev_val="3" name="reply-3"> </talk>
</excl>"""
CHOICE = "<excl ev_name='e'><hdmv ev_val='1' yaw='1'/><hdmv ev_val='Yes' yaw='2'/></excl>"
EXAMPLES = sorted((PRESETS / "scripts").iterdir())


def turns(script, *events):
    timeline = scheduled(script, Inputs(tuple(map(parse_event, events))))
    return [(move.start, move.pose["head_yaw"]) for move in timeline.moves], len(timeline.warnings)


@pytest.mark.parametrize(
    ("script", "events", "expected", "warnings"),
    [
        (CHOICE + "<hdmv yaw='9'/>", ["e=7@1", "E=yes@2"], [(2, 2), (2.5, 9)], 0),
        (CHOICE + "<hdmv yaw='9'/>", [], [(0, 9)], 1),
        (CHOICE * 2 + "<model><event name='e' val='1.0'/></model>", [], [(0, 1), (0.5, 1)], 0),
        (f"<seq repeat='2'>{CHOICE}</seq>", ["e=1@1", "e=1@4"], [(1, 1), (4, 1)], 0),
        (
            f"<seq repeat='e;0'>{CHOICE}</seq><hdmv yaw='9'/>",
            ["e=1@1", "e=0@3"],
            [(1, 1), (3, 9)],
            0,
        ),
        ("<hdmv yaw='1' repeat='e;4'/><hdmv yaw='9'/>", ["e=4@0.7"], [(0, 1), (0.5, 1), (1, 9)], 0),
        ("<hdmv yaw='1' repeat='e;4'/>", [], [(0, 1)], 1),
        ("<seq repeat='e;4'/><hdmv yaw='9'/>", ["e=4@2"], [(2, 9)], 0),
        ("<wait duration='1s'/><event name='e' val='1'/>" + CHOICE, [], [(1, 1)], 0),
        (
            "<model><act name='A'><hdmv yaw='3'/></act></model><action name='a' repeat='2'/>",
            [],
            [(0, 3), (0.5, 3)],
            0,
        ),
    ],
)
def test_choices_loops_and_actions(script, events, expected, warnings):
    assert turns(script, *events) == (expected, warnings)


def test_figure_11s_agent_answers_in_turn_until_goodbye():
    events = tuple(
        Event("userChoice", *event) for event in ((1, 1), (2, 1.1), (3, 4), (4, 9), (1, 10))
    )
    timeline = scheduled(AGENT, Inputs(events, (Event("reply-3", "Maybe", 3),)))
    lines = [move for move in timeline.moves if isinstance(move, Sound)]
    assert [move.line.transcript for move in lines] == ["Hello", "Fine", "Maybe"]
    assert [move.start for move in lines] == [1, lines[0].end, 4]
    assert timeline.duration == 9


def same(poses, clip):
    for name in {name for pose in poses for name in pose} | clip.channels.keys():
        stepped = [pose.get(name, 0.0) for pose in poses]
        assert stepped == pytest.approx(clip.track(name)[: len(poses)], abs=1e-6), name


@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.integers(1, 60), st.integers(1, 3)), max_size=4),
    st.integers(0, 99),
    st.booleans(),
)
def test_stepping_equals_a_bake_with_the_same_events(choices, seed, is_agent):
    name, text = (
        ("userChoice", AGENT)
        if is_agent
        else ("guest", (PRESETS / "scripts/receptionist.fml").read_text())
    )
    frames = np.cumsum([*(gap for gap, _ in choices), 30]).tolist()
    raised = dict(zip(frames, [*(value for _, value in choices), 4], strict=True))
    player, poses = Playback(parsed(text), Actor(seed=seed), 20, print), []
    while not player.finished:
        if player.frame in raised:
            player.raise_event(name, raised[player.frame])
        poses.append(player.advance(0))
        player.advance(None)
    clip = played(
        text, 20, seed=seed, events=[(name, value, step / 20) for step, value in raised.items()]
    )
    assert len(clip.times) - len(poses) in (0, 1)  # it may finish on the last event's own frame
    same(poses, clip)


def test_commands_and_data_reach_a_playing_script_and_its_recording():
    player, poses = Playback(parsed(AGENT), Actor(), 20, print, 60), []
    for frame in range(100):
        if frame == 10:
            player.set_data("reply-3", "Bob")
            player.raise_event("userChoice", 3)
        elif frame == 40:
            player.command(parsed("<emotion type='anger'/><hdmv yaw='30' duration='3s'/>"))
        poses.append(player.advance(0))
        player.advance(None)
    assert max(pose.get("viseme_PP", 0) for pose in poses) == 1
    assert poses[-1]["head_yaw"] > 20
    player.raise_event("userChoice", 4)
    same(poses, played(player.recording(), 20))


def test_a_check_lists_every_fault():
    script = """<fml><expr type='jyo'/>
    <excl ev_name='a'>
      <hdmv ev_val='1' yaw='1' begin='2s' end='1s'/>
      <au type='12'/></excl>
    <action name='wave'/>
    <wait/></fml>"""
    assert [fault.line for fault in readers.faults(script, "a", speaking_context())] == [
        1,
        3,
        4,
        5,
        6,
    ]


_ATTRIBUTES = st.lists(
    st.sampled_from(
        [
            "ev_name='e'",
            "ev_val='1'",
            "repeat='e;2'",
            "duration='1s'",
            "end='1s'",
            "begin='2s'",
            "name='a'",
            "yaw='1'",
        ]
    ),
    max_size=3,
    unique=True,
).map(" ".join)
_SCRIPTS = st.recursive(
    st.builds(
        "<{} {}/>".format, st.sampled_from(["hdmv", "wait", "event", "talk", "act"]), _ATTRIBUTES
    ),
    lambda inner: st.builds(
        lambda tag, given, children: f"<{tag} {given}>{''.join(children)}</{tag}>",
        st.sampled_from(["seq", "par", "excl", "act", "model"]),
        _ATTRIBUTES,
        st.lists(inner, max_size=3),
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(_SCRIPTS)
def test_any_script_is_checked_and_plays_or_says_why(script):
    assert all(fault.line for fault in readers.faults(script, "a", speaking_context()))
    with contextlib.suppress(MienError):
        played(script, 2, events=[("e", 1, 1), ("e", 2, 3)])


def test_an_endless_loop_is_refused():
    with pytest.raises(MienError, match="100,000"):
        turns("<hdmv yaw='1' duration='1' repeat='e;1'/>", "e=1@3000")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_play_and_fit_the_schema(path):
    timeline = readers.read(path, speaking_context())
    assert not timeline.warnings
    assert len(played(timeline).channels) > 3
    if path.suffix == ".fml":
        etree = pytest.importorskip("lxml.etree")
        schema = etree.XMLSchema(file=str(PRESETS / "fml.xsd"))
        schema.assertValid(etree.parse(path))
        assert not schema.validate(etree.fromstring("<seq><talk duraton='1s'/></seq>"))


def test_a_player_forgets_its_past_but_not_its_place_its_data_or_its_pose():
    agent = parsed(
        "<action repeat='end;1'><excl ev_name='go'><au ev_value='a' type='1'/></excl>"
        "<excl ev_name='go'><au ev_value='b' type='1' value='0'/></excl></action>"
    )
    player, yaws = Playback(agent, Actor(), 10, print), []
    player.command(parsed("<hdmv yaw='20'/><expr type='joy'/>"))
    for turn in range(60):
        player.raise_event("go", "ba"[turn % 2 == 0])
        poses = [player.advance(0.5) for _ in range(38)]
        assert (max(poses[3].get("AU01_L", 0), 0) > 0.7) == (turn % 2 == 0), turn
        yaws += [pose["head_yaw"] for pose in poses]
    assert poses[-1]["AU12_L"] > 0.7
    assert np.median(yaws[-100:]) == pytest.approx(20, abs=3)
    history = player._history
    assert len(history.events) < 12
    assert len(history.timeline(Voice(), player.time).moves) < 12


def test_an_interruption_stops_the_lips_and_keeps_the_mood():
    player = Playback(None, Actor(), 25, print)
    player.command(
        parsed("<emotion type='joy' duration='0'/><talk>Mama papa mama papa mama</talk>")
    )
    player.advance(0.8)
    player.interrupt()
    poses = [player.advance(None) for _ in range(25)][5:]
    assert not any(pose.get("viseme_PP") for pose in poses)
    assert poses[-1]["pleasure"] > 0.2
