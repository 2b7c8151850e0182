"""What each command does. Blender is loaded only once the input has been found good."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

from ..audio import analysis
from ..behaviour.performance import Actor, check_rate, perform
from ..errors import MienError
from ..formats import key_mapping, landmarks, layouts, personas, readers, rhubarb, saved_expressions
from ..formats.files import atomic_output, require_file, require_writable
from ..formats.json_documents import read_document
from ..formats.library import Library
from ..jobs import finish
from ..model.persona import Persona
from ..resources import PRESETS
from ..rigging.generate import chosen_sets
from . import reading
from .arguments import parser
from .console import Console

_DEFAULT_FPS = 24.0
_HEADS = (".blend", ".glb", ".gltf", ".vrm", ".fbx", ".obj")
_RIG_OUTPUTS = (".blend", ".glb", ".gltf", ".png", ".json")
_BAKE_OUTPUTS = (".blend", ".glb", ".gltf", ".png", ".mp4", ".fap", ".csv")


def demo(options: Namespace, console: Console) -> None:
    script = PRESETS / "scripts" / "demo.fml"
    outputs = [
        f"--output={options.output / 'demo'}{suffix}" for suffix in (".blend", ".glb", ".mp4")
    ]
    baking = parser().parse_args(["bake", str(script), *outputs])
    baking.quality, baking.size = options.quality, options.size
    bake(baking, console)


def rig(options: Namespace, console: Console) -> None:
    sets = chosen_sets(options.sets.split(","))
    _check_files(options.outputs, _RIG_OUTPUTS, [options.head, options.landmarks])
    if options.landmarks and not options.head:
        raise MienError("--landmarks needs the HEAD that they are on", options.landmarks)
    if options.landmarks:
        landmarks.read(options.landmarks)
    _blender_side().rig(options, sets, console)


def bake(options: Namespace, console: Console) -> None:
    given = [*options.inputs, options.head, options.mapping, options.transcript]
    _check_files(options.outputs, _BAKE_OUTPUTS, given)
    if options.mapping:
        key_mapping.read(options.mapping)
    inputs, scripts = reading.inputs(options), reading.scripts(options, console)
    persona = Library().character_or_file(options.character) if options.character else None
    fps = _DEFAULT_FPS if options.fps is None else options.fps
    check_rate(fps)
    if options.head or any(path.suffix.lower() not in reading.WRITERS for path in options.outputs):
        _blender_side().bake(options, scripts, inputs, persona, console)
        return
    scripts = finish(analysis.ready(scripts, inputs, console.warn), console.progress("listening"))
    clip = perform(
        scripts, fps, options.constraints, Actor(persona or Persona(), seed=options.seed or 0)
    )
    with ExitStack() as finished:
        for path in options.outputs:
            reading.WRITERS[path.suffix.lower()](clip, finished.enter_context(atomic_output(path)))
    for path in options.outputs:
        console.say(f"wrote {path}")


def check(options: Namespace, console: Console) -> None:
    path, context = options.file, reading.read_context()
    if path.suffix.lower() in _HEADS:
        require_file(path)
        _blender_side().check(path, console)
        return
    if path.suffix.lower() == ".json":
        console.say(f"{path}: {read_document(path, _json_summary)}")
        return
    if faults := readers.file_faults(path, context):
        for fault in faults[:-1]:
            console.error(str(fault))
        raise faults[-1]
    script = readers.read(path, context)
    for message in script.warnings:
        console.warn(message)
    moved = (move.clip.channels if move.clip else move.pose for move in script.moves)
    counts = f"{len(script.moves)} moves on {len(set().union(*moved))} channels"
    waits = f"; it listens to {', '.join(sorted(script.listens_to))}" if script.listens_to else ""
    console.say(f"{path}: {round(script.duration, 2):g} s, {counts}{waits}")


def _json_summary(document: Any) -> str:
    if isinstance(document, dict) and "keys" in document:
        return f"{len(key_mapping.parse(document))} keys mapped"
    entries = {name.lower() for name in document} if isinstance(document, dict) else set()
    if "layers" in entries:
        return f"a layout of {len(layouts.parse(document).layers)} layers"
    if "mouthcues" in entries:
        return f"{rhubarb.from_json(document)[1]:g} s of mouth cues"
    if "channels" in entries:
        return f"an expression on {len(saved_expressions.parse(document))} channels"
    if entries & {"traits", "options", "cues", "moods"}:
        persona = personas.parse(document)
        return f"a character with {len(persona.traits)} traits and {len(persona.cues)} cues set"
    return f"{len(landmarks.parse(document).points)} landmarks"


def _check_files(outputs: list[Path], kinds: Sequence[str], inputs: list[Path | None]) -> None:
    given = [path for path in inputs if path]
    for path in given:
        require_file(path)
    for path in outputs:
        if path.suffix.lower() not in kinds:
            raise MienError(f"this command writes {', '.join(kinds)}", path)
        require_writable(path)
        if path.exists() and any(path.samefile(source) for source in given):
            raise MienError("this is also an input; give the output another name", path)


def _blender_side() -> ModuleType:
    reading.require_blender()
    from . import production

    return production
