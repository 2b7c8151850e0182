"""Layers mood, personality, scripted moves, idle motion and speech into one clip."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, reduce
from operator import or_

import numpy as np

from ..errors import MienError
from ..maths import Floats
from ..model.channels import GAZE, HEAD, MOOD, Pose
from ..model.clip import Clip, Tracks, add_to
from ..model.moves import (
    Expression,
    Gesture,
    Look,
    Recording,
    Setting,
    Sound,
    TraitChange,
    of_type,
)
from ..model.persona import PAD, Persona
from ..model.sound import Feeling
from ..model.timeline import Ending, Timeline
from . import (
    asymmetry,
    gaze,
    move_sampling,
    personality,
    recordings,
    speech_motion,
    suggested_emotions,
)
from .actor import Actor
from .feelings import Feelings
from .idle_motion import IdleMotion
from .lip_sync.utterance import Utterance
from .mixer import layer_over_mood, mix
from .mood_face import mood_face
from .music_moves import music_moves
from .traits import Traits, columns

_last_still: list[tuple[Persona, Tracks]] = []


def mix_still_pose(actor: Actor, expression: Pose) -> Clip:
    """Mix one instant of the character between blinks, with `expression` over its mood."""
    clip = Clip.of_pose(expression)
    face = layer_over_mood(_still_face(actor.persona), clip.channels)
    if (targets := actor.sample_gaze and actor.sample_gaze((), clip.times)) and targets.default:
        face = gaze.track_targets(face, targets, {targets.default: np.ones(1)}, clip.times, 0.0)
    return mix(Clip(clip.times, face), actor.use_constraints)


def _still_face(persona: Persona) -> Tracks:
    """Keep the last one, since a live session asks for the same on every tick."""
    if not _last_still or _last_still[0][0] != persona:
        traits = Traits(persona).sample(np.zeros(1))
        _last_still[:] = [(deepcopy(persona), _resting_face(persona, traits, columns(traits, PAD)))]
    return {name: values.copy() for name, values in _last_still[0][1].items()}


def _resting_face(persona: Persona, traits: Tracks, mood: Floats) -> Tracks:
    face = mood_face(mood)
    for channel, values in personality.resting_cues(persona, traits, mood[:, 0]).items():
        from_mood = face.get(channel, 0.0)
        # A warm character in a good mood has one smile, not two.
        face[channel] = from_mood + values - from_mood * values * channel.startswith("AU")
    return face


class Shot:
    """Plans everything that must be settled before any frame is sampled.

    Keyframed traits are sampled at `times`. With a `horizon` the character lives on until then,
    wherever the timelines end.
    """

    def __init__(
        self,
        timelines: Sequence[Timeline],
        actor: Actor,
        fps: float,
        times: Floats,
        horizon: float | None = None,
    ) -> None:
        self._timelines = [*timelines, *actor.timelines]
        self._actor, self._fps = actor, fps
        self._moves = [move for timeline in self._timelines for move in timeline.moves]
        last = max(timelines, key=lambda timeline: timeline.duration)
        self._ending, self._until = last.ending or Ending(last.duration), horizon or last.duration
        scripted = reduce(or_, (timeline.persona for timeline in timelines))
        persona = actor.persona | scripted
        self._utterances = []
        for sound in of_type(self._moves, Sound):
            # A sound strip can only start on a frame, and the lips must start with it.
            sound = replace(sound, start=round(sound.start * fps) / fps)
            self._utterances.append(utterance := Utterance(sound))
            self._moves += [*utterance.marks(persona), *music_moves(sound)]
        keyed = actor.sample_traits(times) if actor.sample_traits and not scripted.traits else None
        self._traits = Traits(persona, keyed, of_type(self._moves, TraitChange))
        voiced = [own for utterance in self._utterances for own in utterance.suggestions()]
        self.feelings = Feelings(
            self._traits, self._moves, voiced, actor.heard or (), self._until, actor.seed
        )

    def felt_phrases(self) -> list[Feeling]:
        """Return its phrases as a listener finds them felt."""
        spans = sorted((span for own in self._utterances for span in own.phrases), key=sum)
        if not spans:
            return []
        places = self.feelings.place(np.mean(spans, axis=1)).tolist()
        return [Feeling(*span, *place) for span, place in zip(spans, places, strict=True)]

    def clip(self, times: Floats) -> Clip:
        """Mix the frames at `times`, which must be consecutive."""
        traits = self._traits.sample(times)
        mood = self.feelings.state.mood(times, traits)
        free = self._idle_motion.unrecorded(times)
        suggested = {name: own * free for name, own in self.feelings.suggested(times).items()}
        stirred = np.clip(mood + suggested_emotions.places(suggested), -1, 1)
        expressions: Tracks = {}
        posed: Tracks = dict(zip(MOOD, stirred.T, strict=True))
        for timeline in self._timelines:
            moves = timeline.moves
            add_to(expressions, move_sampling.sample_expressions(of_type(moves, Expression), times))
            add_to(posed, move_sampling.sample_settings(of_type(moves, Setting), times))
        add_to(posed, move_sampling.sample_gestures(of_type(self._moves, Gesture), times))

        resting = _resting_face(self._traits.persona, traits, mood)
        head_and_gaze = {name: resting.pop(name) for name in (*HEAD, *GAZE) if name in resting}
        face = move_sampling.layer_gestures(resting, self._idle_motion.faces, times) | head_and_gaze
        felt = (name for own in self.feelings.faces for name in own.gesture.pose)
        asked = {*face, *expressions, *posed, *felt}
        face = layer_over_mood(suggested_emotions.laid_over(face, suggested), expressions)
        face = move_sampling.layer_gestures(face, self.feelings.faces, times)
        motion, glances = self._idle_motion.sample(times, traits["idle"])
        add_to(face, motion)
        add_to(face, self._speech_motion(face, traits, free, times))
        add_to(posed, asymmetry.uneven(face, traits["idle"], times, self._actor.seed))
        add_to(posed, recorded := self._sample_recordings(times, is_mixed=False))
        posed = self._track_targets(posed, times)
        add_to(posed, glances)
        for utterance in self._utterances:
            utterance.lay_over(posed, times, traits["articulation"], self._fps)
        mixed = self._sample_recordings(times, is_mixed=True)
        clip = mix(Clip(times, posed), self._actor.use_constraints, mixed)
        return replace(clip, unasked=frozenset(face.keys() - {*asked, *motion, *recorded, *mixed}))

    def _sample_recordings(self, times: Floats, is_mixed: bool) -> Tracks:
        chosen = [move for move in of_type(self._moves, Recording) if move.is_mixed == is_mixed]
        return recordings.sample_recordings(chosen, times, self._fps)

    def _speech_motion(self, face: Tracks, traits: Tracks, free: Floats, times: Floats) -> Tracks:
        curves: Tracks = {}
        for utterance in self._utterances:
            utterance.add_motion(curves, times, self._actor.seed)
        noises = [move for utterance in self._utterances for move in utterance.noises()]
        tracks = {
            name: values * free * np.minimum(traits["heard_emotion"], 1)
            for name, values in move_sampling.sample_gestures(noises, times).items()
        }
        if curves:
            amount = traits["speech_motion"] * traits["idle"] * free
            curves = {name: values * amount for name, values in curves.items()}
            arousal = self.feelings.place(times)[:, 1]
            add_to(tracks, speech_motion.shown(curves, face, traits, arousal))
        return tracks

    @cached_property
    def _idle_motion(self) -> IdleMotion:
        heard = self._actor.heard
        return IdleMotion(
            self._traits,
            self.feelings,
            self._moves,
            [phrase for utterance in self._utterances for phrase in utterance.spoken()],
            self._ending,
            self._until,
            self._actor.seed,
            None if heard is None else [(phrase.start, phrase.end) for phrase in heard],
        )

    def _track_targets(self, tracks: Tracks, times: Floats) -> Tracks:
        named = [row for timeline in self._timelines for row in timeline.targets.items()]
        sample_gaze = self._actor.sample_gaze
        targets = sample_gaze([name for name, _ in named], times) if sample_gaze else None
        for name, place in named:
            if targets is None or name not in targets.paths:
                raise MienError(f"the scene has no object '{name}' to look at", *place)
        if targets is None:
            return tracks
        looks = [Look(target=targets.default, start=-1.0), *of_type(self._moves, Look)]
        shares = move_sampling.sample_looks(looks, times)
        away = self.feelings.looking_away(times)
        return gaze.track_targets(tracks, targets, shares, times, away) if shares else tracks
