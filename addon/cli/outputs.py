"""Checks and writes the command line's outputs."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..behaviour.performance import Performance
from ..errors import MienError
from ..formats.files import require_file
from ..formats.game_formats import require_suitable
from ..formats.json_documents import write_document
from ..formats.output_files import atomic_output, identity, require_writable
from ..formats.suffixes import GAME_FILES
from ..jobs import finish
from ..model.clip import Clip
from ..model.expressions import clip_region
from . import batch
from .console import Console
from .exporters import EXPORTERS, Export, Exporter, exporter_for

Outputs = dict[Path, Exporter]
_NAME = "{name}"  # An output with this in its path is written once for each input.


class Played(NamedTuple):
    """The inputs played together, and each by itself, as far as the outputs need them."""

    whole: Clip | None
    clips: dict[str, Performance]


def plan(options: Namespace, inputs: Sequence[Path | None], names: Sequence[str] = ()) -> Outputs:
    """Find each path's exporter, and refuse now what would fail only after the work is done."""
    given = [path for path in inputs if path]
    for path in given:
        require_file(path)
    outputs = {}
    for path in options.outputs:
        if (exporter := exporter_for(path)) is None or options.command not in exporter.commands:
            kinds = (suffix for suffix, row in EXPORTERS.items() if options.command in row.commands)
            raise MienError(f"this command writes {', '.join(kinds)}", path)
        if is_per_clip(path) and not (names and (exporter.has_clips or exporter.write_clip)):
            raise MienError(f"{_NAME} works in .glb, .gltf, .fbx, .csv and .fap of mien bake", path)
        if path.suffix.lower() in GAME_FILES:
            require_suitable(path, options.small, options.engine, False)
        outputs[path] = exporter
    if names and all(path.suffix.lower() == ".vrm" for path in outputs):
        raise MienError(
            "a VRM holds no clips; write them to a .glb too, with --animation-only",
            next(iter(outputs)),
        )
    written = _written(options, names)
    for number, path in enumerate(written):
        require_writable(path)
        if path == getattr(options, "manifest", None) and written.index(path) != number:
            raise MienError("the manifest and an output cannot share a name", path)
    refuse_inputs(options, given, names)
    return outputs


def refuse_inputs(options: Namespace, inputs: Collection[Path], names: Sequence[str] = ()) -> None:
    taken = {identity(path) for path in inputs} - {None}
    for path in _written(options, names):
        if identity(path) in taken:
            raise MienError("this is also an input; give the output another name", path)


def _written(options: Namespace, names: Sequence[str]) -> list[Path]:
    named = (_named(path, name) for path in options.outputs for name in names or [_NAME])
    return [*dict.fromkeys(named), *filter(None, [getattr(options, "manifest", None)])]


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
                    this_export = replace(export, final_path=path)
                    if played and name is not None:
                        game = replace(export.game, clips={name: played.clips[name]})
                        this_export = replace(this_export, game=game)
                    job = exporter.write_scene(this_export, file, console.warn)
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
