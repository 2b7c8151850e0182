"""What each command does. Blender is loaded only once the input has been found good."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from ..behaviour.acting import Actor, perform, shot_times
from ..errors import MienError
from ..face.persona import Persona
from ..face.timeline import Timeline
from ..formats import channel_table, fml, key_mapping, landmarks, personas, saved_expressions
from ..formats.files import require_file, require_writable, staged
from ..formats.json_documents import read_document
from ..formats.library import Library
from ..resources import PRESETS
from ..rigging.generate import chosen_sets
from .console import Console

_USUAL_FPS = 24.0
_HEADS = (".blend", ".glb", ".gltf", ".vrm", ".fbx", ".obj")
_RIG_OUTPUTS = (".blend", ".glb", ".gltf", ".png", ".json")
_BAKE_OUTPUTS = (".blend", ".glb", ".gltf", ".png", ".mp4", ".csv")


def demo(options: Namespace, console: Console) -> None:
    options.inputs = [PRESETS / "scripts" / "demo.fml"]
    options.outputs = [options.output / f"demo{suffix}" for suffix in (".blend", ".glb", ".mp4")]
    options.head, options.mapping, options.fps, options.constraints = None, None, None, True
    options.character, options.seed = None, None
    bake(options, console)


def rig(options: Namespace, console: Console) -> None:
    sets = chosen_sets(options.sets.split(","))
    _check_files(options.outputs, _RIG_OUTPUTS, [options.head, options.landmarks])
    if options.landmarks and not options.head:
        raise MienError("--landmarks needs the HEAD that they are on", options.landmarks)
    if options.landmarks:
        landmarks.read(options.landmarks)
    _blender_side().rig(options, sets, console)


def bake(options: Namespace, console: Console) -> None:
    _check_files(options.outputs, _BAKE_OUTPUTS, [*options.inputs, options.head, options.mapping])
    if options.mapping:
        key_mapping.read(options.mapping)
    scripts = [_script(path, console) for path in options.inputs]
    persona = Library().character_or_file(options.character) if options.character else None
    fps, actor = (
        _USUAL_FPS if options.fps is None else options.fps,
        Actor(persona or Persona(), seed=options.seed or 0),
    )
    shot_times(scripts, fps)
    if options.head or any(path.suffix.lower() != ".csv" for path in options.outputs):
        _blender_side().bake(options, scripts, persona, console)
        return
    clip = perform(scripts, fps, options.constraints, actor)
    for path in options.outputs:
        with staged(path) as file:
            channel_table.write(clip, file)
        console.say(f"wrote {path}")


def check(options: Namespace, console: Console) -> None:
    if options.file.suffix.lower() in _HEADS:
        require_file(options.file)
        _blender_side().check(options.file, console)
        return
    if options.file.suffix.lower() == ".json":
        console.say(f"{options.file}: {read_document(options.file, _json_summary)}")
        return
    script = _script(options.file, console)
    channels = dict.fromkeys(channel for move in script.moves for channel in move.pose)
    counts = f"{len(script.moves)} moves on {len(channels)} channels"
    console.say(f"{options.file}: {script.duration:g} s, {counts}")


def _json_summary(document: Any) -> str:
    if isinstance(document, dict) and "keys" in document:
        return f"{len(key_mapping.parse(document))} keys mapped"
    entries = {name.lower() for name in document} if isinstance(document, dict) else set()
    if "channels" in entries:
        return f"an expression on {len(saved_expressions.parse(document))} channels"
    if entries & {"traits", "options", "cues", "moods"}:
        persona = personas.parse(document)
        return f"a character with {len(persona.traits)} traits and {len(persona.cues)} cues set"
    return f"{len(landmarks.parse(document).points)} landmarks"


def _script(path: Path, console: Console) -> Timeline:
    script = fml.read(path)
    for message in script.warnings:
        console.warn(message)
    return script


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
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        cause = f"Blender's bpy module cannot be loaded ({error}); the README lists what it needs"
        raise MienError(cause) from error
    from . import production

    return production
