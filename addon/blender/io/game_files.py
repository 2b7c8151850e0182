"""Exports one character for a game, as glTF, VRM or FBX, and leaves the scene as it was."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from bpy.types import Object, Scene

from ...errors import MienError, Warn, unknown
from ...formats import suffixes
from ...formats.gltf_side_files import settle
from ...formats.output_files import atomic_output, file_safe
from ...jobs import Job, scale_progress
from ..character.character import Character
from ..common import stored
from ..common.access import view_layer
from . import clips as _clips
from . import fbx, gltf, morph_targets, open_save, vrm

ENGINES = ("any", "godot", "unity", "unreal")


class Exported(NamedTuple):
    targets: int
    size: int  # This is in bytes, without the sounds.


def export(
    scene: Scene,
    character: Character,
    path: Path,
    options: _clips.GameOptions,
    warn: Warn,
    final_path: Path | None = None,
    sounds: dict[str, Path] | None = None,
) -> Job[Exported]:
    """Write the file, and note in `sounds` which file beside it each clip's sound is.

    A caller that will move the file afterwards says where to, in `final_path`.
    """
    suffix, final = path.suffix.lower(), final_path or path
    _require_possible(character, final, options)
    if stored.SOURCE.load(character.face.data).get("forbids_changes"):
        warn("the terms in this character's VRM do not allow changing it; ask its author first")
    with atomic_output(path) as file:
        if suffix == ".vrm":
            yield 1.0
            if options.clips:
                warn("a VRM holds no clips; write those to a .glb with --animation-only")
            return Exported(vrm.write(character, options.profile, file), file.stat().st_size)
        job = _clips.gather(scene, character, options, file.with_name(path.stem), warn)
        clips = yield from scale_progress(job, 0.0, 0.9)
        heard = {sound.name: sound.stat().st_size for sound in file.parent.iterdir()}
        yield 1.0
        renamed: dict[str, str] = {}
        inputs = [*open_save.files_in_use(), *clips.recordings]
        place = partial(
            settle, scratch=file, final=final, inputs=inputs, warn=warn, renamed=renamed
        )
        objects = _objects(character, options)
        if suffix == ".fbx":
            count = fbx.write(scene, character, objects, clips, options, file)
            place({"asset": {}})
        else:
            count = gltf.write(character, objects, clips, options, file, place)
        size = sum(written.stat().st_size for written in file.parent.iterdir()) - sum(
            heard.values()
        )
    if sounds is not None:
        by_stem = {Path(name).stem: final.with_name(renamed.get(name, name)) for name in heard}
        stems = {own.name: f"{path.stem}.{file_safe(own.name)}" for own in clips.face}
        sounds |= {name: by_stem[stem] for name, stem in stems.items() if stem in by_stem}
    return Exported(count, size)


def _require_possible(character: Character, path: Path, options: _clips.GameOptions) -> None:
    if path.suffix.lower() not in suffixes.GAME_FILES:
        raise MienError(f"a game file must end in one of {', '.join(suffixes.GAME_FILES)}", path)
    if options.engine not in ENGINES:
        raise MienError(unknown("engine", options.engine, ENGINES))
    if options.small and options.engine == "godot":
        raise MienError("Godot cannot read the quantised meshes of a small file")
    character.require_animatable()
    morph_targets.in_profile(character, [], options.profile)


def _objects(character: Character, options: _clips.GameOptions) -> list[Object]:
    """Return the character with whatever hangs from it, such as a weapon's socket."""
    hanging = (child for obj in character.objects for child in obj.children_recursive)
    every = dict.fromkeys([*character.objects, *hanging, *options.others])
    return [
        obj
        for obj in every
        if obj.name in view_layer().objects
        if not (stored.CONTROLS.is_on(obj) or stored.LANDMARK_EMPTY.is_on(obj))
    ]
