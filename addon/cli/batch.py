"""The inputs of `mien bake` as clips by name, and the manifest that lists them."""

import itertools
import os
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..behaviour.performance import Performance
from ..errors import MienError
from ..formats import suffixes
from ..formats.game_formats import REST
from ..formats.output_files import file_safe
from ..jobs import Job, finish
from ..model.timeline import Script
from .console import Console


def clip_names(options: Namespace) -> list[str]:
    """Name each clip after its file, numbering those whose sounds would get the same file name."""
    names: dict[str, str] = {}
    for path in options.inputs:
        tries = (f"{path.stem}_{count}" if count > 1 else path.stem for count in itertools.count(1))
        tries = (name for name in tries if not (options.additive and name.lower() == REST))
        name = next(name for name in tries if file_safe(name).lower() not in names)
        names[file_safe(name).lower()] = name
    return list(names.values())


@contextmanager
def skipping(keep_going: bool, console: Console) -> Iterator[None]:
    """With `keep_going`, report a fault in one input and carry on with the next."""
    try:
        yield
    except MienError as error:
        if not keep_going:
            raise
        console.error(str(error))


def require_any(clips: Mapping[str, object]) -> None:
    if not clips:
        raise MienError("none of the inputs could be used")


def performed(
    scripts: dict[str, Script],
    names: list[str],
    perform: Callable[[list[Script], int], Job[Performance]],
    options: Namespace,
    console: Console,
) -> dict[str, Performance]:
    """Perform each script by itself, or all as one. Any that is skipped leaves `scripts`."""
    groups = {name: [script] for name, script in scripts.items()}
    groups = {next(iter(scripts)): [*scripts.values()]} if options.together else groups
    clips, progress = {}, console.progress("performing")
    for done, (name, group) in enumerate(groups.items()):
        progress(done / len(groups))
        with skipping(options.keep_going, console):
            clips[name] = finish(perform(group, names.index(name)))
    for name in groups.keys() - clips.keys():
        del scripts[name]
    require_any(clips)
    return clips


def manifest(
    clips: Mapping[str, Performance], sounds: Mapping[str, Path], path: Path
) -> dict[str, Any]:
    """Return the manifest to write at `path`, which lists each clip with its sound and words.

    A clip's sound is the file beside its game file, or else its recording, relative to `path`.
    """
    rows = []
    for name, performance in clips.items():
        heard = [sound for timeline in performance.timelines for sound in timeline.sounds]
        recording = heard[0].line.file if len(heard) == 1 else None
        # Whatever a manifest names gets shipped, which a performer's video must not be.
        is_video = recording is not None and recording.suffix.lower() in suffixes.VIDEO
        file = sounds.get(name) or (None if is_video else recording)
        words = [
            {
                "word": text,
                "start": round(sound.start + start, 3),
                "end": round(sound.start + end, 3),
            }
            for sound in heard
            for text, start, end in (sound.line.analysis.words if sound.line.analysis else ())
        ]
        text = " ".join(sound.line.transcript for sound in heard).strip()
        rows.append(
            {
                "name": name,
                "length": round(float(performance.clip.times[-1]), 3),
                "sound": file and Path(os.path.relpath(file, path.parent)).as_posix(),
                "text": text or " ".join(str(word["word"]) for word in words),
                "words": words,
            }
        )
    return {"format": "mien-manifest", "version": 1, "clips": rows}
