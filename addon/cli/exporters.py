"""The kinds of file that the command line writes. `EXPORTERS` has a row for each suffix.

The command checks its outputs before it loads Blender, so each exporter imports what it needs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import Warn
from ..formats import channel_table, fap, suffixes
from ..formats.json_documents import write_document
from ..jobs import Job
from ..model.channels import Pose
from ..model.clip import Clip

if TYPE_CHECKING:
    from bpy.types import Scene

    from ..blender.character.character import Character
    from ..blender.io.game_options import GameOptions
    from ..blender.render.temp_scene import RenderSettings


@dataclass(frozen=True)
class Export:
    """What there is to write. Without `poses`, a contact sheet shows frames of the animation."""

    scene: "Scene"
    character: "Character"
    game: "GameOptions"
    render: "RenderSettings"
    poses: Mapping[str, Pose] | None = None
    frames: Sequence[int] | None = None
    final_path: Path | None = None  # The file goes here once every output has been made.
    sounds: dict[str, Path] = field(default_factory=dict)  # Game files note their clips' here.


class Exporter(NamedTuple):
    """An exporter writes either the scene or the mixed clip, which needs no Blender.

    `write_scene` may return a note to print. One that is `in_place` writes at the final path.
    """

    commands: tuple[str, ...]
    write_scene: Callable[[Export, Path, Warn], Job[str | None]] | None = None
    write_clip: Callable[[Clip, Path], None] | None = None
    in_place: bool = False
    has_clips: bool = False  # It can hold each input as a clip of its own.


def exporter_for(path: Path) -> Exporter | None:
    suffix = path.suffix.lower()
    return _FRAMES if suffix == ".png" and "#" in path.name else EXPORTERS.get(suffix)


def _blend(export: Export, path: Path, warn: Warn) -> Job[None]:
    from ..blender.io import open_save

    open_save.pack(warn)
    open_save.save_blend(path)
    yield from ()


def _game_file(export: Export, path: Path, warn: Warn) -> Job[str]:
    from ..blender.io import game_files

    scene, character = export.scene, export.character
    made = yield from game_files.export(
        scene, character, path, export.game, warn, export.final_path, export.sounds
    )
    return f"{made.targets} morph targets, {made.size / 1e6:.1f} MB"


def _vrm(export: Export, path: Path, warn: Warn) -> Job[str]:
    """Write the character alone. The command has made sure that another output takes the clips."""
    game = replace(export.game, clips=None, animation_only=False)
    return _game_file(replace(export, game=game), path, warn)


def _video(export: Export, path: Path, warn: Warn) -> Job[None]:
    from ..blender.render import video

    return video.render(export.scene, export.character, path, export.render, warn)


def _contact_sheet(export: Export, path: Path, warn: Warn) -> Job[None]:
    from ..blender.render import contact_sheet

    scene, character = export.scene, export.character
    return contact_sheet.render(scene, character, path, export.poses, export.render, warn)


def _frames(export: Export, path: Path, warn: Warn) -> Job[None]:
    from ..blender.render import frames

    scene, character = export.scene, export.character
    yield from frames.render(scene, character, path, export.frames, export.render, warn)


def _landmarks(export: Export, path: Path, warn: Warn) -> Job[None]:
    from ..blender.rig import landmark_empties

    write_document(path, landmark_empties.landmark_document(export.character))
    yield from ()


_BOTH = ("rig", "bake")
# Each finished frame stays, so that a render that was stopped can carry on.
_FRAMES = Exporter(_BOTH, _frames, in_place=True)
EXPORTERS = {
    # A .blend file that was moved after saving would have wrong relative paths.
    ".blend": Exporter(_BOTH, _blend, in_place=True),
    **dict.fromkeys(suffixes.GAME_FILES, Exporter(_BOTH, _game_file, has_clips=True)),
    ".vrm": Exporter(_BOTH, _vrm),
    ".png": Exporter(_BOTH, _contact_sheet),
    ".json": Exporter(("rig",), _landmarks),
    ".mp4": Exporter(("bake",), _video),
    ".fap": Exporter(("bake",), write_clip=fap.write),
    ".csv": Exporter(("bake",), write_clip=channel_table.write),
}
