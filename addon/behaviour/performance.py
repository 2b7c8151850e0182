"""A character performs timelines: mood, personality, moves, life and speech, layered in a clip."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

import numpy as np

from ..errors import MienError
from ..maths import Floats
from ..model.channels import GAZE, HEAD, MOOD, Pose
from ..model.clip import Clip, Tracks, add_to, frame_times
from ..model.persona import MAX_SEED, PAD, Persona
from ..model.timeline import Kind, Move, Timeline, of_kind
from . import gaze, move_sampling, music_moves, personality, recordings
from .emotion_state import EmotionState
from .idle_motion import IdleMotion
from .lip_sync.utterance import Utterance
from .mixer import layer_over_mood, mix
from .mood_face import mood_face
from .traits import Traits, columns

MAX_FPS = 240


@dataclass(frozen=True)
class Actor:
    """What a character brings to any script."""

    persona: Persona = field(default_factory=Persona)
    keyed: Clip | None = None  # its traits' keyframes
    gaze_targets: gaze.GazeTargets | None = None
    seed: int = 0


def check_rate(fps: float) -> None:
    if not 1 <= fps <= MAX_FPS:
        raise MienError(f"the frame rate must be between 1 and {MAX_FPS}, not {fps:g}")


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


def mix_still_pose(actor: Actor, expression: Pose, constraints: bool = True) -> Clip:
    """The character between blinks, with `expression` over its mood."""
    clip = Clip.of_pose(expression)
    traits = Traits(actor.persona).sample(clip.times)
    face = layer_over_mood(_at_rest(actor.persona, traits, columns(traits, PAD)), clip.channels)
    if actor.gaze_targets and actor.gaze_targets.usual:
        face = gaze.track_targets(
            face, actor.gaze_targets, {actor.gaze_targets.usual: np.ones(1)}, clip.times
        )
    return mix(Clip(clip.times, face), constraints)


def _at_rest(persona: Persona, traits: Tracks, mood: Floats) -> Tracks:
    face = mood_face(mood)
    for channel, values in personality.resting_cues(persona, traits, mood[:, 0]).items():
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
        if not isinstance(actor.seed, int | np.integer) or not 0 <= actor.seed <= MAX_SEED:
            raise MienError(f"the seed must be a whole number from 0 to {MAX_SEED}")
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
            self._moves += utterance.marks(persona) + music_moves.music_moves(move)
        keyed = None if scripted.traits else actor.keyed
        self._traits = Traits(persona, keyed, self._of_kind(Kind.TRAIT))
        self.emotion_state = EmotionState(
            self._traits, self._of_kind(Kind.EMOTION), self._until, actor.seed
        )

    def clip(self, times: Floats, constraints: bool) -> Clip:
        """`times` are frames that follow each other."""
        traits = self._traits.sample(times)
        mood = self.emotion_state.mood(times, traits)
        expressions: Tracks = {}
        posed: Tracks = dict(zip(MOOD, mood.T, strict=True))
        for timeline in self._timelines:
            turns = move_sampling.sequence_expressions(of_kind(timeline.moves, Kind.EXPRESSION))
            add_to(expressions, move_sampling.sample_holds(turns, times))
            add_to(posed, move_sampling.sample_holds(of_kind(timeline.moves, Kind.SETTING), times))
        add_to(posed, move_sampling.sample_gestures(self._of_kind(Kind.GESTURE), times))

        resting = _at_rest(self._traits.persona, traits, mood)
        carriage = {name: resting.pop(name) for name in (*HEAD, *GAZE) if name in resting}
        face = move_sampling.layer_gestures(resting, self._idle_motion.faces, times) | carriage
        add_to(
            posed,
            move_sampling.layer_gestures(
                layer_over_mood(face, expressions), self.emotion_state.faces, times
            ),
        )
        motion, glances = self._idle_motion.motion(times, traits["idle"])
        add_to(posed, motion)
        recorded = self._of_kind(Kind.RECORDING)
        add_to(
            posed,
            recordings.sampled([move for move in recorded if not move.is_mixed], times, self._fps),
        )
        posed = self._looking(posed, times)
        add_to(posed, glances)
        for utterance in self._utterances:
            utterance.lay_over(posed, times, traits["articulation"], self._fps)
        mixed = recordings.sampled([move for move in recorded if move.is_mixed], times, self._fps)
        return mix(Clip(times, posed), constraints, mixed)

    def _of_kind(self, kind: Kind) -> list[Move]:
        return of_kind(self._moves, kind)

    @cached_property
    def _idle_motion(self) -> IdleMotion:
        pauses = [pause for utterance in self._utterances for pause in utterance.pauses()]
        return IdleMotion(
            self._traits,
            self.emotion_state,
            self._moves,
            pauses,
            self._stop,
            self._until,
            self._actor.seed,
        )

    def _looking(self, tracks: Tracks, times: Floats) -> Tracks:
        gaze_targets = self._actor.gaze_targets
        for timeline in self._timelines:
            for name, place in timeline.targets.items():
                if gaze_targets is None or name not in gaze_targets.paths:
                    raise MienError(f"the scene has no object '{name}' to look at", *place)
        if gaze_targets is None:
            return tracks
        looks = (
            [Move(Kind.LOOK, {gaze_targets.usual: 1.0}, -1.0, 0.0)] if gaze_targets.usual else []
        )
        shares = move_sampling.sample_holds(
            move_sampling.sequence_expressions(looks + self._of_kind(Kind.LOOK)), times
        )
        return gaze.track_targets(tracks, gaze_targets, shares, times) if shares else tracks
