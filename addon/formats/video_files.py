"""A video as a performance: the face in its pictures, with its sound."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..errors import MienError, Warn, unknown
from ..model.channels import GAZE, HEAD
from ..model.cleanup import Cleanup
from ..model.clip import Clip
from ..model.expressions import REGIONS
from ..model.sound import AudioAnalysis
from ..model.timeline import Timeline, clip_timeline, line_timeline
from .read_context import ReadContext
from .speech_files import RecordingOptions, read_recording

CAPTURED = {name: REGIONS[name] for name in ("brows", "lids", "mouth")} | {
    "head": frozenset(HEAD),
    "gaze": frozenset(GAZE),
}


def read(
    path: Path,
    regions: Collection[str],
    recording: RecordingOptions | None,
    cleanup: Cleanup,
    context: ReadContext,
    warn: Warn,
) -> Timeline:
    """If the mouth is not among `regions`, the sound moves it. Without `recording` it is mute."""
    for name in (name for name in regions if name not in CAPTURED):
        raise MienError(unknown("region", name, CAPTURED))
    if context.capture is None:
        raise MienError("videos cannot be read here", path)
    time = cleanup.neutral if isinstance(cleanup.neutral, int | float) else None
    clip, wanted = context.capture(path, time, warn), [CAPTURED[name] for name in regions]
    taken = {name: own for name, own in clip.channels.items() if any(name in row for row in wanted)}
    try:
        motion = clip_timeline(cleanup.applied(Clip(clip.times, taken)))
    except MienError as error:
        raise MienError(error.cause, path) from error
    if recording is None:
        return motion
    try:
        line = read_recording(path, recording, context, warn)
    except MienError as error:  # Many videos have no sound.
        if "mouth" not in regions:
            warn(f"{error}, so nothing moves the mouth")
        return motion
    sound = line_timeline(replace(line, analysis=AudioAnalysis()) if "mouth" in regions else line)
    return Timeline([*motion.moves, *sound.moves], max(motion.duration, sound.duration))
