"""Checks and writes the command line's outputs."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..behaviour.performance import Performance
from ..blender.io.exporters import EXPORTERS, Export, Exporter, exporter_for
from ..errors import MienError
from ..formats.files import require_file
from ..formats.json_documents import write_document
from ..formats.output_files import atomic_output, is_among, require_writable
from ..jobs import finish
from ..model.clip import Clip
from ..model.expressions import clip_region
from . import batch
from .console import Console

Outputs = dict[Path, Exporter]
_NAME = "{name}"  # An output with this in its path is written once for each input.


class Played(NamedTuple):
    """The inputs played together, and each by itself, as far as the outputs need them."""

    whole: Clip | None
    clips: dict[str, Performance]


def plan(
    command: str, paths: Sequence[Path], inputs: Sequence[Path | None], names: Sequence[str] = ()
) -> Outputs:
    """Find each path's exporter, and refuse now what would fail only after the work is done."""
    given = [path for path in inputs if path]
    for path in given:
        require_file(path)
    outputs = {}
    for path in paths:
        if (exporter := exporter_for(path)) is None or command not in exporter.commands:
            kinds = (suffix for suffix, own in EXPORTERS.items() if command in own.commands)
            raise MienError(f"this command writes {', '.join(kinds)}", path)
        if is_per_clip(path) and not (names and (exporter.has_clips or exporter.write_clip)):
            raise MienError(f"{_NAME} works in the game files, .csv and .fap of mien bake", path)
        require_writable(path)
        outputs[path] = exporter
    refuse_inputs(outputs, given, names)
    return outputs


def refuse_inputs(
    outputs: Iterable[Path], inputs: Sequence[Path], names: Sequence[str] = ()
) -> None:
    for path in {_named(own, name) for own in outputs for name in names or [_NAME]}:
        if is_among(path, inputs):
            raise MienError("this is also an input; give the output another name", path)


def write(
    outputs: Outputs,
    export: Export | None,
    played: Played | None,
    options: Namespace,
    console: Console,
) -> None:
    """Write every output. None that can be held back appears until all have been made."""
    notes: dict[Path, str | None] = {}
    with ExitStack() as finished:
        for pattern, exporter in sorted(outputs.items(), key=lambda row: row[1].in_place):
            for name in played.clips if played and is_per_clip(pattern) else [None]:
                path = pattern if name is None else _named(pattern, name)
                file = path if exporter.in_place else finished.enter_context(atomic_output(path))
                notes[path] = None
                if exporter.write_clip and played:
                    clip = played.whole if name is None else played.clips[name].clip
                    exporter.write_clip(_limited(clip, options.only), file)
                elif exporter.write_scene and export:
                    own = replace(export, final_path=path)
                    if played and name is not None:
                        own = replace(own, game=replace(own.game, clips={name: played.clips[name]}))
                    job = exporter.write_scene(own, file, console.warn)
                    notes[path] = finish(job, console.progress(f"writing {path.name}"))
        if played and (path := options.manifest):
            listed = batch.manifest(played.clips, export.sounds if export else {}, path)
            write_document(finished.enter_context(atomic_output(path)), listed)
            notes[path] = None
    for path, note in notes.items():
        console.say(f"wrote {path}: {note}" if note else f"wrote {path}")


def is_per_clip(path: Path) -> bool:
    return _NAME in str(path)


def _named(pattern: Path, name: str) -> Path:
    return Path(str(pattern).replace(_NAME, name))


def _limited(clip: Clip | None, regions: Sequence[str] | None) -> Clip:
    assert clip is not None
    kept = (name for name in clip.channels if regions is None or clip_region({name: 1}) in regions)
    return Clip(clip.times, {name: clip.channels[name] for name in kept})
