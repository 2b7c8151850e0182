"""Plans a character's cues, blinks and glances, fitted around what the script asks for."""

from collections.abc import Sequence

import numpy as np

from ..maths import Floats, lengths, smoothstep
from ..model.clip import Tracks, add_to
from ..model.moves import Gesture, Mark, Move, Recording, Setting, of_type
from ..model.timeline import Ending
from . import blinks_and_drift, conversation, gaze, personality, random_timing
from .conversation import Span
from .feelings import Feelings
from .move_sampling import CoveringGesture, sample_gestures
from .region_schedule import RegionSchedule
from .traits import Traits

_CUE_COVER = 0.8
# Idle motion fades out over this long before a recording, and back in between these times after.
_FADE_OUT_SECONDS, _FADE_IN_SECONDS = 0.5, (0.25, 1.0)


class IdleMotion:
    def __init__(
        self,
        traits: Traits,
        feelings: Feelings,
        script: list[Move],
        phrases: list[Move],
        ending: Ending,
        until: float,
        seed: int,
        heard: Sequence[Span] | None = None,
    ) -> None:
        """Plan the idle motion as far as `until`.

        `phrases` are the character's own, and `heard` are those of any others that it looks at.
        """
        grid, self._seed = random_timing.grid(until), seed
        # A recording has life of its own, unless a script asks for Mien's as well.
        is_asked = any("idle" in change.traits for change in traits.changes)
        self._recordings = [] if is_asked else of_type(script, Recording)
        coarse = traits.sample(grid) | {"time": grid}
        coarse["unrecorded"] = self.unrecorded(grid)
        pleasure, arousal, _ = feelings.stirred_mood(grid).T
        # Nobody nods along in anger or in fright, or glances away when already looking away.
        felt, stirred, _ = np.zeros((3, 1)) if heard is None else feelings.place(grid).T
        coarse["goodwill"] = 1 - smoothstep(0, -0.15, felt) * smoothstep(-0.05, 0.1, stirred)
        coarse["facing"] = smoothstep(15, 5, lengths(feelings.looking_away(grid)))
        schedule = RegionSchedule(script, (face.gesture for face in feelings.faces), ending)
        turns = gaze.head_turns(of_type(script, Setting))
        self._eye_lead = gaze.plan_eye_lead(turns, schedule)
        self._saccades = blinks_and_drift.saccades(arousal, seed)

        marks = of_type(script, Mark)
        timed, random = personality.cue_moves(traits.persona, coarse, pleasure, marks, seed)
        pauses = [Move(start=own.end, decided_at=own.decided_at) for own in phrases]
        blinks = blinks_and_drift.blinks(coarse, arousal, turns, pauses, seed)
        random += [("lids", blink) for blink in blinks]
        self._booked: dict[str, list[Gesture]] = {"face": [], "eyes": [], "other": []}
        if heard is None:
            for glance in conversation.thinking(phrases, coarse, seed):
                self._booked["eyes"] += glance * schedule.book("eyes", glance[0])
        else:
            # In a dialogue the looks away follow the talk, in place of those that come at random.
            spoken = [(own.start, own.end) for own in phrases]
            self._booked["eyes"] = conversation.looks_away(spoken, heard, coarse, seed)
            timed[:0] = [("head", nod) for nod in conversation.nods(heard, coarse, seed)]
            timed[:0] = [("head", flinch) for flinch in feelings.flinches]
            random = [(part, move) for part, move in random if part != "eyes"]
        for part, move in (*timed, *sorted(random, key=lambda cue: cue[1].start)):
            if schedule.book(part, move):
                self._booked[part if part in self._booked else "other"].append(move)

    @property
    def faces(self) -> list[CoveringGesture]:
        return [CoveringGesture(move, _CUE_COVER) for move in self._booked["face"]]

    def sample(self, times: Floats, liveliness: Floats) -> tuple[Tracks, Tracks]:
        """Return the motion to add to the pose, and the glances away from the gaze's target."""
        lead = gaze.sample_eye_lead(*self._eye_lead, times)
        motion = {name: values * liveliness for name, values in lead.items()}
        liveliness = liveliness * self.unrecorded(times)
        drift = blinks_and_drift.drift(liveliness, times, self._seed)
        add_to(motion, gaze.keeping_eye_contact(drift))
        add_to(motion, sample_gestures(self._booked["other"], times))
        saccades = blinks_and_drift.sample_saccades(self._saccades, times)
        glances = {name: values * liveliness for name, values in saccades.items()}
        add_to(glances, sample_gestures(self._booked["eyes"], times))
        return motion, glances

    def unrecorded(self, times: Floats) -> Floats:
        """Return 0 while a recording plays, and 1 well away from any."""
        free = np.ones(len(times))
        for move in self._recordings:
            before = smoothstep(move.start, move.start - _FADE_OUT_SECONDS, times)
            first, last = (move.end + seconds for seconds in _FADE_IN_SECONDS)
            free *= before + smoothstep(first, last, times)
        return free
