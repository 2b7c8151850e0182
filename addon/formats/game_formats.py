"""What each kind of game file can hold. The command checks this before it loads Blender."""

from pathlib import Path

from ..errors import MienError
from .suffixes import GAME_FILES

ENGINES = ("any", "godot", "unity", "unreal")
PROFILES = ("used", "all", "arkit", "facs", "fap")
REST = "rest"  # Additive clips are measured from the clip of this name.


def require_suitable(path: Path, small: bool, engine: str, animation_only: bool) -> None:
    suffix = path.suffix.lower()
    if suffix not in GAME_FILES:
        raise MienError(f"a game file must end in one of {', '.join(GAME_FILES)}", path)
    if small and suffix in (".fbx", ".vrm"):
        raise MienError("only a .glb or .gltf can be made small; leave that option out", path)
    if small and engine == "godot":
        raise MienError("Godot cannot read the quantised meshes of a small file", path)
    if animation_only and suffix == ".vrm":
        raise MienError("a VRM holds no clips; write those to a .glb", path)
