"""A video as a performance: the face in its pictures, with its sound."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import MienError, Warn, located, unknown
from ..model.channels import GAZE, HEAD
from ..model.cleanup import Cleanup
from ..model.clip import Clip
from ..model.expressions import REGIONS
from ..model.sound import AudioAnalysis
from ..model.timeline import Timeline, clip_timeline, line_timeline
from . import media, video_frames
from .read_context import ReadContext
from .speech_files import RecordingOptions, read_recording

CAPTURED = {name: REGIONS[name] for name in ("brows", "lids", "mouth")} | {
    "head": frozenset(HEAD),
    "gaze": frozenset(GAZE),
}


class MovieStrip(NamedTuple):
    """The video is in the sequencer, where it starts on its first picture."""

    sound_strip: str  # This is the name of the strip that plays its sound, if one does.


def read(
    path: Path,
    regions: Collection[str],
    recording: RecordingOptions,
    cleanup: Cleanup,
    strip: MovieStrip | None,
    context: ReadContext,
    warn: Warn,
) -> Timeline:
    """Capture these regions of the face. If the mouth is not among them, the sound moves it."""
    for name in (name for name in regions if name not in CAPTURED):
        raise MienError(unknown("region", name, CAPTURED))
    if context.capture is None:
        raise MienError("videos cannot be read here", path)
    video_frames.whole_length(path)
    with media.opened(path) as file:
        has_sound = bool(file.sounds)
        lead = file.start_of(file.picture) if strip else 0.0
    # The sound is read first, since whatever is wrong with it shows the sooner.
    sound = Timeline()
    if has_sound and (strip is None or strip.sound_strip or "mouth" not in regions):
        sound = _sound(path, "mouth" not in regions, recording, strip, context, warn)
    elif "mouth" not in regions:
        warn(located("this video has no sound, so nothing moves the mouth", path))
    time = cleanup.neutral if isinstance(cleanup.neutral, int | float) else None
    clip, wanted = context.capture(path, time, warn), [CAPTURED[name] for name in regions]
    taken = {
        name: values for name, values in clip.channels.items() if any(name in row for row in wanted)
    }
    try:
        motion = clip_timeline(cleanup.applied(Clip(clip.times, taken)))
    except MienError as error:
        raise MienError(error.cause, path) from error
    both = Timeline([*motion.moves, *sound.moves], max(motion.duration, sound.duration))
    return both.delayed(-lead)


def _sound(
    path: Path,
    moves_lips: bool,
    recording: RecordingOptions,
    strip: MovieStrip | None,
    context: ReadContext,
    warn: Warn,
) -> Timeline:
    try:
        line = read_recording(path, recording, context, warn)
    except media.UndecodableError as error:
        warn(f"{error}; the face is captured without it")
        return Timeline()
    line = line if moves_lips else replace(line, analysis=AudioAnalysis())
    return line_timeline(replace(line, strip=strip.sound_strip if strip else ""))
