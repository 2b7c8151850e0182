"""A character performs timelines: mood, personality, moves, life and speech, layered in a clip."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

import numpy as np

from ..errors import MienError
from ..face.channels import GAZE, HEAD, MOOD, Pose
from ..face.clip import Clip, Tracks, add_to, frame_times
from ..face.persona import MOST_SEED, PAD, Persona
from ..face.timeline import Kind, Move, Timeline, of_kind
from ..maths import Floats
from . import gaze, moves, music, personality, recordings
from .feelings import Feelings
from .life import Life
from .mixer import covered, mix
from .mood_face import mood_face
from .speech.utterance import Utterance
from .traits import Traits, columns

MOST_FPS = 240


@dataclass(frozen=True)
class Actor:
    """What a character brings to any script."""

    persona: Persona = field(default_factory=Persona)
    keyed: Clip | None = None  # its traits' keyframes
    sight: gaze.Sight | None = None
    seed: int = 0


def check_rate(fps: float) -> None:
    if not 1 <= fps <= MOST_FPS:
        raise MienError(f"the frame rate must be between 1 and {MOST_FPS}, not {fps:g}")


def shot_times(timelines: Sequence[Timeline], fps: float) -> Floats:
    check_rate(fps)
    if not timelines:
        raise MienError("there is no script to perform")
    return frame_times(max(timeline.duration for timeline in timelines), fps)


def perform(
    timelines: Sequence[Timeline], fps: float, constraints: bool = True, actor: Actor | None = None
) -> Clip:
    """Timelines played together, with a value on every frame."""
    times = shot_times(timelines, fps)
    return Shot(timelines, actor or Actor(), fps).clip(times, constraints)


def still(actor: Actor, expression: Pose, constraints: bool = True) -> Clip:
    """The character between blinks, with `expression` over its mood."""
    clip = Clip.of_pose(expression)
    traits = Traits(actor.persona).at(clip.times)
    face = covered(_at_rest(actor.persona, traits, columns(traits, PAD)), clip.channels)
    if actor.sight and actor.sight.usual:
        face = gaze.tracking(face, actor.sight, {actor.sight.usual: np.ones(1)}, clip.times)
    return mix(Clip(clip.times, face), constraints)


def _at_rest(persona: Persona, traits: Tracks, mood: Floats) -> Tracks:
    face = mood_face(mood)
    for channel, values in personality.bearing(persona, traits, mood[:, 0]).items():
        own = face.get(channel, 0.0)
        # A warm character in a good mood has one smile, not two.
        face[channel] = own + values - own * values * channel.startswith("AU")
    return face


class Shot:
    """All that is settled before any frame is sampled."""

    def __init__(
        self, timelines: Sequence[Timeline], actor: Actor, fps: float, horizon: float | None = None
    ) -> None:
        """With a `horizon` the character lives on that far, wherever the timelines end."""
        if not isinstance(actor.seed, int | np.integer) or not 0 <= actor.seed <= MOST_SEED:
            raise MienError(f"the seed must be a whole number from 0 to {MOST_SEED}")
        self._timelines, self._actor, self._fps = timelines, actor, fps
        self._moves = [move for timeline in timelines for move in timeline.moves]
        last = max(timelines, key=lambda timeline: timeline.duration)
        self._stop, self._until = last.stop or (last.duration, 0.0), horizon or last.duration
        scripted = reduce(or_, (timeline.persona for timeline in timelines))
        persona = actor.persona | scripted
        self._utterances = []
        for move in self._of_kind(Kind.SOUND):
            move = move._replace(start=round(move.start * fps) / fps)  # as its sound strip does
            self._utterances.append(utterance := Utterance(move))
            self._moves += utterance.marks(persona) + music.moves(move)
        keyed = None if scripted.traits else actor.keyed
        self._traits = Traits(persona, keyed, self._of_kind(Kind.TRAIT))
        self.feelings = Feelings(self._traits, self._of_kind(Kind.EMOTION), self._until, actor.seed)

    def clip(self, times: Floats, constraints: bool) -> Clip:
        """`times` are frames that follow each other."""
        traits = self._traits.at(times)
        mood = self.feelings.mood(times, traits)
        expressions: Tracks = {}
        posed: Tracks = dict(zip(MOOD, mood.T, strict=True))
        for timeline in self._timelines:
            turns = moves.taking_turns(of_kind(timeline.moves, Kind.EXPRESSION))
            add_to(expressions, moves.held(turns, times))
            add_to(posed, moves.held(of_kind(timeline.moves, Kind.SETTING), times))
        add_to(posed, moves.passing(self._of_kind(Kind.GESTURE), times))

        resting = _at_rest(self._traits.persona, traits, mood)
        carriage = {name: resting.pop(name) for name in (*HEAD, *GAZE) if name in resting}
        face = moves.overlaid(resting, self._life.faces, times) | carriage
        add_to(posed, moves.overlaid(covered(face, expressions), self.feelings.faces, times))
        motion, glances = self._life.motion(times, traits["idle"])
        add_to(posed, motion)
        recorded = self._of_kind(Kind.RECORDING)
        add_to(
            posed, recordings.sampled([at for at in recorded if not at.is_mixed], times, self._fps)
        )
        posed = self._looking(posed, times)
        add_to(posed, glances)
        for utterance in self._utterances:
            utterance.lay_over(posed, times, traits["articulation"], self._fps)
        mixed = recordings.sampled([at for at in recorded if at.is_mixed], times, self._fps)
        return mix(Clip(times, posed), constraints, mixed)

    def _of_kind(self, kind: Kind) -> list[Move]:
        return of_kind(self._moves, kind)

    @cached_property
    def _life(self) -> Life:
        pauses = [pause for utterance in self._utterances for pause in utterance.pauses()]
        return Life(
            self._traits,
            self.feelings,
            self._moves,
            pauses,
            self._stop,
            self._until,
            self._actor.seed,
        )

    def _looking(self, tracks: Tracks, times: Floats) -> Tracks:
        sight = self._actor.sight
        for timeline in self._timelines:
            for name, place in timeline.targets.items():
                if sight is None or name not in sight.paths:
                    raise MienError(f"the scene has no object '{name}' to look at", *place)
        if sight is None:
            return tracks
        looks = [Move(Kind.LOOK, {sight.usual: 1.0}, -1.0, 0.0)] if sight.usual else []
        shares = moves.held(moves.taking_turns(looks + self._of_kind(Kind.LOOK)), times)
        return gaze.tracking(tracks, sight, shares, times) if shares else tracks
