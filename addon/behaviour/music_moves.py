"""Turns the mood and the beats of a piece of music into moves."""

from itertools import pairwise

from ..model.sound import AudioAnalysis
from ..model.timeline import Kind, Move
from .gaze import keeping_eye_contact

_MIN_NOD_SECONDS = 0.4
_NOD_DEGREES, _SWAY_DEGREES = 4.0, 3.5


def music_moves(sound: Move) -> list[Move]:
    """The mood as changes of traits, and the beats as nods with a sway across every two."""
    analysis = (sound.line and sound.line.analysis) or AudioAnalysis()
    start, end = sound.start, sound.end
    found = [
        Move(Kind.TRAIT, {"valence": valence, "arousal": arousal}, start + time, 1.0)
        for time, valence, arousal in analysis.moods
    ]
    if found:
        found[-1] = found[-1]._replace(release=max(end - found[-1].end, 0.0) + 1.5)
    nods: list[tuple[float, float]] = []
    for time, strength in analysis.beats:
        if not nods or time - nods[-1][0] >= _MIN_NOD_SECONDS:
            nods.append((time, strength))
    for count, ((earlier, _), (time, strength)) in enumerate(pairwise(nods)):
        beat = min(time - earlier, 1.2)
        nod = keeping_eye_contact({"head_pitch": -_NOD_DEGREES * strength})
        found.append(Move(Kind.GESTURE, nod, start + time - 0.4 * beat, beat, course=((0.4, 1.0),)))
        if count % 2:
            sway = {"head_roll": _SWAY_DEGREES * strength * (-1) ** (count // 2)}
            found.append(
                Move(Kind.GESTURE, sway, start + time - 2 * beat, 4 * beat, course=((0.5, 1.0),))
            )
    return [move._replace(known=sound.known) for move in found if move.start >= sound.known]
