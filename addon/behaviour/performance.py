"""The one way from scripts to a clip, for buttons, API, command line, exports and the player."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..audio.analysis import analyse_lines
from ..errors import MienError, Warn, quoted
from ..jobs import Job, in_thread
from ..maths import Floats
from ..model.clip import Clip, frame_times
from ..model.events import Inputs
from ..model.moves import Sound
from ..model.timeline import Script, Timeline, played_seconds
from .actor import Actor
from .shot import Shot

MAX_FPS = 240
# A window's frames depend on cues that are planned up to this many seconds after its start.
_PLANNING_SECONDS = 10.0


class Performance(NamedTuple):
    timelines: list[Timeline]  # These are the scripts as they went, spoken and analysed.
    clip: Clip


def check_rate(fps: float) -> None:
    if not 1 <= fps <= MAX_FPS:
        raise MienError(f"the frame rate must be between 1 and {MAX_FPS}, not {fps:g}")


def perform(
    scripts: Sequence[Script],
    actor: Actor,
    fps: float,
    inputs: Inputs,
    warn: Warn,
    window: Floats | None = None,
) -> Job[Performance]:
    """Play scripts together, and mix every channel on every frame.

    The player passes a `window` of consecutive frame times, and gets just those frames of a
    performance that has no end yet.
    """
    check_rate(fps)
    if not scripts:
        raise MienError("there is no script to perform")
    timelines = yield from in_thread(
        lambda: [script.schedule(inputs, actor.voice) for script in scripts]
    )
    _warn_of_unused(inputs, scripts, warn)
    for message in (message for timeline in timelines for message in timeline.warnings):
        warn(message)
    timelines = yield from _analysed(timelines, actor.voice.language, warn)

    horizon = None if window is None else float(window[0]) + _PLANNING_SECONDS
    times = frame_times(horizon or played_seconds(timelines), fps)
    shot = Shot(timelines, actor, fps, times, horizon)
    return Performance(timelines, shot.clip(times if window is None else window))


def _warn_of_unused(inputs: Inputs, scripts: Sequence[Script], warn: Warn) -> None:
    used = {name for script in scripts for name in script.listens_to}
    for name in dict.fromkeys(item.name for item in (*inputs.events, *inputs.data)):
        if name.casefold() not in used:
            warn(f"no script listens to {quoted(name)}")


def _analysed(timelines: list[Timeline], language: str, warn: Warn) -> Job[list[Timeline]]:
    lines = (sound.line for timeline in timelines for sound in timeline.sounds)
    analysed = yield from analyse_lines(lines, language, warn)
    return [
        replace(
            timeline,
            moves=[
                replace(move, line=analysed[move.line])
                if isinstance(move, Sound) and move.line in analysed
                else move
                for move in timeline.moves
            ],
        )
        for timeline in timelines
    ]
