"""Checks and writes the command line's outputs."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..blender.io.exporters import EXPORTERS, Export, Exporter, exporter_for
from ..errors import MienError
from ..formats.files import require_file
from ..formats.output_files import atomic_output, is_among, require_writable
from ..jobs import finish
from ..model.clip import Clip
from .console import Console

Outputs = dict[Path, Exporter]


def plan(command: str, paths: Sequence[Path], inputs: Sequence[Path | None]) -> Outputs:
    """Find each path's exporter, and refuse now what would fail only after the work is done."""
    given = [path for path in inputs if path]
    for path in given:
        require_file(path)
    outputs = {}
    for path in paths:
        if (exporter := exporter_for(path)) is None or command not in exporter.commands:
            kinds = (suffix for suffix, own in EXPORTERS.items() if command in own.commands)
            raise MienError(f"this command writes {', '.join(kinds)}", path)
        require_writable(path)
        outputs[path] = exporter
    refuse_inputs(outputs, given)
    return outputs


def refuse_inputs(outputs: Outputs, inputs: Sequence[Path]) -> None:
    for path in outputs:
        if is_among(path, inputs):
            raise MienError("this is also an input; give the output another name", path)


def write(outputs: Outputs, export: Export | None, clip: Clip | None, console: Console) -> None:
    """Write every output. None that can be held back appears until all have been made."""
    notes = {}
    with ExitStack() as finished:
        for path, exporter in sorted(outputs.items(), key=lambda row: row[1].in_place):
            file = path if exporter.in_place else finished.enter_context(atomic_output(path))
            if exporter.write_clip and clip:
                exporter.write_clip(clip, file)
            elif exporter.write_scene and export:
                job = exporter.write_scene(replace(export, final_path=path), file, console.warn)
                notes[path] = finish(job, console.progress(f"writing {path.name}"))
    for path in outputs:
        console.say(f"wrote {path}: {note}" if (note := notes.get(path)) else f"wrote {path}")
