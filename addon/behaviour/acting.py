"""A character performs timelines: mood, personality, idle life and moves, layered into a clip."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

import numpy as np

from ..errors import MienError
from ..face.channels import GAZE, HEAD, MOOD, Pose
from ..face.clip import Clip, Tracks, add_to, frame_times
from ..face.cues import CUES
from ..face.persona import PAD, Persona
from ..face.phones import Phone
from ..face.timeline import MARKS, Kind, Move, Timeline, of_kind
from ..maths import Floats
from . import chance, gaze, idle, moves, music, personality
from .agenda import Agenda
from .feelings import Feelings
from .mixer import covered, mix
from .mood_face import mood_face
from .speech import coarticulation, overlay, prosody
from .traits import Traits, columns

MOST_FPS = 240
MOST_SEED = 2**31 - 1
_SCRIPTED = (Kind.EXPRESSION, Kind.SETTING, Kind.GESTURE)
_CUE_COVER = 0.8


@dataclass(frozen=True)
class Actor:
    """What a character brings to any script."""

    persona: Persona = field(default_factory=Persona)
    keyed: Clip | None = None  # its traits' keyframes
    sight: gaze.Sight | None = None
    seed: int = 0


def shot_times(timelines: Sequence[Timeline], fps: float) -> Floats:
    if not 1 <= fps <= MOST_FPS:
        raise MienError(f"the frame rate must be between 1 and {MOST_FPS}, not {fps:g}")
    if not timelines:
        raise MienError("there is no script to perform")
    return frame_times(max(timeline.duration for timeline in timelines), fps)


def perform(
    timelines: Sequence[Timeline], fps: float, constraints: bool = True, actor: Actor | None = None
) -> Clip:
    """Timelines played together, with a value on every frame."""
    times, shot = shot_times(timelines, fps), Shot(timelines, actor or Actor(), fps)
    traits = shot.traits.at(times)
    mood = shot.feelings.mood(times, traits)
    expressions: Tracks = {}
    posed: Tracks = dict(zip(MOOD, mood.T, strict=True))
    for timeline in timelines:
        turns = moves.taking_turns(of_kind(timeline.moves, Kind.EXPRESSION))
        add_to(expressions, moves.held(turns, times))
        add_to(posed, moves.held(of_kind(timeline.moves, Kind.SETTING), times))
    add_to(posed, moves.passing(shot.of_kind(Kind.GESTURE), times))

    life = shot.life(times, traits["idle"])
    resting = _at_rest(shot.traits.persona, traits, mood)
    carriage = {name: resting.pop(name) for name in (*HEAD, *GAZE) if name in resting}
    face = moves.overlaid(resting, life.faces, times) | carriage
    add_to(posed, moves.overlaid(covered(face, expressions), shot.feelings.faces, times))
    add_to(posed, life.motion)
    posed = shot.looking(posed, times)
    if shot.phones:
        mouth = coarticulation.mouth(shot.phones, times, traits["articulation"])
        posed = overlay.over(posed, mouth, prosody.phrases(shot.phones), times)
    return mix([Clip(times, posed), Clip(times, life.glances)], constraints)


def still(actor: Actor, expression: Pose, constraints: bool = True) -> Clip:
    """The character between blinks, with `expression` over its mood."""
    clip = Clip.of_pose(expression)
    traits = Traits(actor.persona).at(clip.times)
    face = covered(_at_rest(actor.persona, traits, columns(traits, PAD)), clip.channels)
    if actor.sight and actor.sight.usual:
        face = gaze.tracking(face, actor.sight, {actor.sight.usual: np.ones(1)}, clip.times)
    return mix([Clip(clip.times, face)], constraints)


def _at_rest(persona: Persona, traits: Tracks, mood: Floats) -> Tracks:
    face = mood_face(mood)
    for channel, values in personality.bearing(persona, traits, mood[:, 0]).items():
        own = face.get(channel, 0.0)
        # A warm character in a good mood has one smile, not two.
        face[channel] = own + values - own * values * channel.startswith("AU")
    return face


@dataclass
class _Life:
    faces: list[tuple[Move, float]] = field(default_factory=list)
    motion: Tracks = field(default_factory=dict)
    glances: Tracks = field(default_factory=dict)  # away from whatever is being looked at


class Shot:
    """All that is settled before any frame is sampled."""

    def __init__(self, timelines: Sequence[Timeline], actor: Actor, fps: float) -> None:
        if not isinstance(actor.seed, int | np.integer) or not 0 <= actor.seed <= MOST_SEED:
            raise MienError(f"the seed must be a whole number from 0 to {MOST_SEED}")
        self._timelines, self._actor = timelines, actor
        self._moves = [move for timeline in timelines for move in timeline.moves]
        self.seconds = max(timeline.duration for timeline in timelines)
        scripted = reduce(or_, (timeline.persona for timeline in timelines))
        persona = actor.persona | scripted
        self.phones: list[Phone] = []
        for move in self.of_kind(Kind.SOUND):
            self._hear(move, persona, fps)
        self.phones.sort(key=lambda phone: phone.start)
        keyed = actor.keyed if not scripted.traits else None
        self.traits = Traits(persona, keyed, self.of_kind(Kind.TRAIT))
        self.feelings = Feelings(self.traits, self.of_kind(Kind.EMOTION), self.seconds, actor.seed)

    def _hear(self, move: Move, persona: Persona, fps: float) -> None:
        if move.line is None or (hearing := move.line.hearing) is None:
            raise ValueError("a recording must be listened to before it is performed")
        start = round(move.start * fps) / fps  # as its sound strip does
        phones = [at._replace(start=at.start + start, end=at.end + start) for at in hearing.phones]
        thresholds = (persona.option(f"{mark}_threshold") for mark in MARKS)
        self.phones += phones
        self._moves += prosody.marks(phones, *thresholds)
        self._moves += music.moves(hearing, start, start + move.line.seconds)

    def of_kind(self, kind: Kind) -> list[Move]:
        return of_kind(self._moves, kind)

    def life(self, times: Floats, liveliness: Floats) -> _Life:
        if not liveliness.any():
            return _Life()
        seed, grid = self._actor.seed, chance.grid(self.seconds)
        traits = self.traits.at(grid) | {"time": grid}
        pleasure, arousal, _ = self.feelings.mood(grid, traits).T
        felt = [replace(move, kind=Kind.EXPRESSION) for move, _ in self.feelings.faces]
        scripted = [move for move in self._moves if move.kind in _SCRIPTED]
        agenda, marks = Agenda(scripted + felt, self.seconds), self.of_kind(Kind.MARK)

        turns = gaze.quick_turns(self.of_kind(Kind.SETTING))
        life = _Life(glances=idle.saccades(traits, arousal, times, seed))
        life.motion = {
            name: by * liveliness for name, by in gaze.leading(turns, agenda, times).items()
        }
        add_to(life.motion, gaze.keeping_eye_contact(idle.drift(liveliness, times, seed)))
        cues = personality.cue_moves(self.traits.persona, traits, pleasure, marks, agenda, seed)
        pauses = [end for _, end in prosody.phrases(self.phones)]
        gestures = idle.blinks(traits, arousal, turns, pauses, agenda, seed)
        glances: list[Move] = []
        for name, move in cues:
            if CUES[name].part == "face":
                life.faces.append((move, _CUE_COVER))
            else:
                (glances if CUES[name].part == "eyes" else gestures).append(move)
        add_to(life.motion, moves.passing(gestures, times))
        add_to(life.glances, moves.passing(glances, times))
        return life

    def looking(self, tracks: Tracks, times: Floats) -> Tracks:
        sight = self._actor.sight
        for timeline in self._timelines:
            for name, place in timeline.targets.items():
                if sight is None or name not in sight.paths:
                    raise MienError(f"the scene has no object '{name}' to look at", *place)
        if sight is None:
            return tracks
        looks = [Move(Kind.LOOK, {sight.usual: 1.0}, -1.0, 0.0)] if sight.usual else []
        looks += self.of_kind(Kind.LOOK)
        shares = moves.held(moves.taking_turns(looks), times)
        return gaze.tracking(tracks, sight, shares, times) if shares else tracks
