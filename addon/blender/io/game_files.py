"""Exports one character for a game, as glTF, VRM or FBX, and leaves the scene as it was."""

from pathlib import Path
from typing import NamedTuple

from bpy.types import Scene

from ...errors import MienError, Warn
from ...formats import side_files
from ...formats.output_files import atomic_output, file_safe
from ...jobs import Job, scale_progress
from ..character.character import Character
from . import fbx, game_content, game_objects, gltf, open_save, unsupported, vrm, vrm_source
from .face_clips import Sampler
from .game_options import GameOptions


class Exported(NamedTuple):
    targets: int
    size: int  # This is in bytes, without the sounds.


def export(
    scene: Scene,
    character: Character,
    path: Path,
    options: GameOptions,
    warn: Warn,
    final_path: Path | None = None,
    sounds: dict[str, Path] | None = None,
) -> Job[Exported]:
    """Write the file, and note in `sounds` which file beside it each clip's sound is.

    A caller that will move the file afterwards says where to, in `final_path`.
    """
    suffix, final = path.suffix.lower(), final_path or path
    options = game_content.as_first_exported(character, options)
    require_possible(character, final, options)
    with atomic_output(path) as file:
        objects = game_objects.exported(character, options.others)
        plays_scene = options.clips is None and suffix != ".vrm"
        for loss in unsupported.find([] if options.animation_only else objects, plays_scene):
            (warn if options.skip_unsupported else unsupported.refuse)(loss)
        sampler = Sampler(scene, character, objects)
        if suffix == ".vrm":
            yield 1.0
            return Exported(vrm.write(sampler, options, file, warn), file.stat().st_size)
        stems: dict[str, str] = {}

        def sound_path(clip: str) -> Path:
            stem = f"{path.stem}.{file_safe(clip)}"
            while stem.lower() in map(str.lower, stems.values()):
                stem += "_"
            stems[clip] = stem
            return file.with_name(f"{stem}.wav")

        job = game_content.with_clips(sampler, options, suffix == ".fbx", sound_path, warn)
        content = yield from scale_progress(job, 0.0, 0.9)
        heard = {sound.stem: sound.name for sound in file.parent.iterdir()}
        heard_bytes = _bytes_in(file.parent)
        yield 1.0
        inputs = [*open_save.files_in_use(), *sampler.recordings]
        stale = side_files.stale_sounds(final, stems.values(), heard.values(), inputs)
        renamed: dict[str, str] = {}

        def place() -> side_files.Placed:
            placed = side_files.name_side_files(file, final, inputs, warn)
            renamed.update(placed.renamed)
            return placed

        count = (fbx if suffix == ".fbx" else gltf).write(content, options, file, place, warn)
        size = _bytes_in(file.parent) - heard_bytes
    for sound in stale:
        sound.unlink()
    if sounds is not None:
        names = {clip: heard[stem] for clip, stem in stems.items() if stem in heard}
        sounds |= {clip: final.with_name(renamed.get(name, name)) for clip, name in names.items()}
    return Exported(count, size)


def require_possible(character: Character, path: Path, options: GameOptions) -> None:
    options.check(path)
    character.require_animatable()
    if vrm_source.forbids_changes(character) and not options.has_permission:
        raise MienError(
            "the terms in this character's VRM do not allow changing it; if you are its author or "
            "have their leave, tick I Have Permission (--have-permission)",
            path,
        )
    if path.suffix.lower() == ".vrm":
        vrm.require_possible(character, path)


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())
