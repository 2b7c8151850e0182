"""What a character does unasked in a shot: its cues and idle life, fitted round the script."""

import numpy as np

from ..maths import Floats, smoothstep
from ..model.clip import Tracks, add_to
from ..model.timeline import Kind, Move, of_kind
from . import blinks_and_drift, gaze, move_sampling, personality, random_timing
from .emotion_state import EmotionState
from .region_schedule import RegionSchedule
from .traits import Traits

_SCRIPTED = (Kind.EXPRESSION, Kind.SETTING, Kind.GESTURE)
_CUE_COVER = 0.8


class IdleMotion:
    def __init__(
        self,
        traits: Traits,
        emotion_state: EmotionState,
        script: list[Move],
        pauses: list[Move],
        stop: tuple[float, float],
        until: float,
        seed: int,
    ) -> None:
        grid, self._seed = random_timing.grid(until), seed
        # A recording has life of its own, unless a script asks for Mien's as well.
        is_asked = any("idle" in move.pose for move in traits.changes)
        self._recordings = [] if is_asked else of_kind(script, Kind.RECORDING)
        coarse = traits.sample(grid) | {"time": grid}
        coarse["unrecorded"] = self._unrecorded(grid)
        pleasure, arousal, _ = emotion_state.mood(grid, coarse).T
        felt = [move._replace(kind=Kind.EXPRESSION) for move, _ in emotion_state.faces]
        schedule = RegionSchedule([move for move in script if move.kind in _SCRIPTED] + felt, stop)
        turns = gaze.quick_turns(of_kind(script, Kind.SETTING))
        self._leads = gaze.plan_eye_lead(turns, schedule)
        self._saccades = blinks_and_drift.saccades(arousal, seed)

        marks = of_kind(script, Kind.MARK)
        first, rest = personality.cue_moves(traits.persona, coarse, pleasure, marks, seed)
        rest += [
            ("lids", move) for move in blinks_and_drift.blinks(coarse, arousal, turns, pauses, seed)
        ]
        self._booked: dict[str, list[Move]] = {"face": [], "eyes": [], "other": []}
        for part, move in (*first, *sorted(rest, key=lambda cue: cue[1].start)):
            if schedule.book(part, move):
                self._booked[part if part in self._booked else "other"].append(move)

    @property
    def faces(self) -> list[tuple[Move, float]]:
        return [(move, _CUE_COVER) for move in self._booked["face"]]

    def motion(self, times: Floats, liveliness: Floats) -> tuple[Tracks, Tracks]:
        """What adds to the pose, and the glances away from whatever is being looked at."""
        motion = {
            name: by * liveliness for name, by in gaze.sample_eye_lead(*self._leads, times).items()
        }
        liveliness = liveliness * self._unrecorded(times)
        add_to(
            motion, gaze.keeping_eye_contact(blinks_and_drift.drift(liveliness, times, self._seed))
        )
        add_to(motion, move_sampling.sample_gestures(self._booked["other"], times))
        glances = {
            name: by * liveliness
            for name, by in blinks_and_drift.sample_saccades(self._saccades, times).items()
        }
        add_to(glances, move_sampling.sample_gestures(self._booked["eyes"], times))
        return motion, glances

    def _unrecorded(self, times: Floats) -> Floats:
        free = np.ones(len(times))
        for move in self._recordings:
            free *= smoothstep(move.start, move.start - 0.5, times) + smoothstep(
                move.end + 0.25, move.end + 1, times
            )
        return free
