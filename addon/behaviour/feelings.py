"""All that a character feels in a shot: its mood, its direction, and what it says and hears."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..maths import Floats, lengths, smoothstep
from ..model.channels import GAZE, HEAD, MOOD
from ..model.clip import Tracks
from ..model.emotions import place_of
from ..model.moves import EmotionEvent, Expression, Gesture, Move, Setting, of_type
from ..model.sound import Feeling
from . import listening, move_sampling, suggested_emotions
from .emotion_state import EmotionState
from .suggested_emotions import SuggestedEmotions, Suggestion
from .traits import Traits

_DIRECTED_COVER, _DIRECTED_UNIT = 5.0, 0.15  # A little direction leaves no room for suggestions.
_AVERTED_DEGREES = 4.0, 10.0  # An emotion that looks away by less keeps eye contact.
_FLINCH_SECONDS = 0.25  # A flinch is at its height so long into a phrase.


class Feelings:
    def __init__(
        self,
        traits: Traits,
        moves: Sequence[Move],
        voiced: Sequence[Suggestion],
        heard: Sequence[Feeling],
        seconds: float,
        seed: int,
    ) -> None:
        """`voiced` is what its own voice suggests, and `heard` has the phrases of others."""
        self.state = EmotionState(traits, of_type(moves, EmotionEvent), seconds, seed)
        self._expressions = of_type(moves, Expression)
        self._settings = [move for move in of_type(moves, Setting) if _units(move.pose)]
        self.faces = move_sampling.giving_way(self.state.faces, self._expressions)
        reactions, self.flinches = list[Suggestion](), list[Gesture]()
        if heard:
            starts = np.array([phrase.start for phrase in heard])
            own = (
                traits.sample(starts),
                self._directed(starts),
                self._room(starts + _FLINCH_SECONDS),
            )
            reactions, self.flinches = listening.reactions(heard, *own)
        self._has_suggestions = bool(voiced or reactions)
        self._suggested = SuggestedEmotions([*voiced, *reactions], traits)

    def suggested(self, times: Floats) -> Tracks:
        """Return the strength of each emotion that shows without having been directed."""
        return self._suggested.strengths(times, self._room(times)) if self._has_suggestions else {}

    def looking_away(self, times: Floats) -> Floats:
        """Return a row of yaw and pitch for each time, by which the directed emotion looks away."""
        posed = move_sampling.sample_expressions(self._expressions, times)
        felt = move_sampling.layer_gestures(posed, self.faces, times)
        away = np.column_stack(
            [
                felt.get(head, 0) + felt.get(eyes, 0 * times)
                for head, eyes in zip(HEAD, GAZE, strict=False)
            ]
        )
        return away * smoothstep(*_AVERTED_DEGREES, lengths(away))[:, None]

    def _room(self, times: Floats) -> Floats:
        """Return 1 where nothing is directed, and 0 where anything is."""
        posed = (
            *_units(move_sampling.sample_expressions(self._expressions, times)).values(),
            *_units(move_sampling.sample_settings(self._settings, times)).values(),
        )
        room = smoothstep(_DIRECTED_UNIT, 0, np.max([0 * times, *posed], axis=0))
        covers = [face._replace(cover=_DIRECTED_COVER) for face in self.faces]
        return move_sampling.layer_gestures({"room": room}, covers, times)["room"]

    def stirred_mood(self, times: Floats) -> Floats:
        """Return a row of PAD for each time: the mood, as what is said and heard moves it."""
        stirred = self.state.mood(times) + suggested_emotions.places(self.suggested(times))
        return stirred.clip(-1, 1)

    def place(self, times: Floats) -> Floats:
        """Return a row of PAD for each time: the mood, with all that shows over it."""
        whole = self._directed(times) + suggested_emotions.places(self.suggested(times))
        return whole.clip(-1, 1)

    def _directed(self, times: Floats) -> Floats:
        places = [
            face._replace(gesture=replace(face.gesture, pose=dict(zip(MOOD, place, strict=True))))
            for face, place in zip(self.faces, self.state.places, strict=True)
        ]
        held = [
            replace(move, pose=dict(zip(MOOD, place, strict=True)), emotion=None)
            for move in self._expressions
            for place in [place_of(*move.emotion or ("", 0))]
        ]
        shown = move_sampling.sample_expressions(held, times)
        shown = move_sampling.layer_gestures(shown, places, times)
        return self.state.mood(times) + np.column_stack(
            [shown.get(name, 0 * times) for name in MOOD]
        )


def _units(values: dict) -> dict:
    return {name: value for name, value in values.items() if name.startswith("AU")}
