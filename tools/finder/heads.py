"""The shared heads as arrays, and which of them are frozen: kept from all fitting and choosing."""

import json
import pickle
from pathlib import Path

import bpy

from addon import api
from addon.blender.common import materials, meshes
from addon.blender.io import open_save
from addon.blender.rig.head_finding import visible_surfaces
from addon.resources import ROOT
from addon.rigging.anatomy.placement import Geometry
from addon.rigging.geometry.views import Appearance

FOLDER = ROOT / "dist" / "finder"  # What has been worked out here is used again.
_TABLE = json.loads(Path(__file__).with_name("heads.json").read_text())
HEADS: dict[str, dict] = _TABLE["heads"]
WORKING = [name for name, head in HEADS.items() if head["source"] not in _TABLE["frozen"]]
# All but the probe is developed on these too: by name, every third head of one frozen source,
# and then every third of the rest.
THAWED: list[str] = _TABLE["thawed"]
FROZEN = [name for name in HEADS if name not in WORKING + THAWED]


def open_head(name: str) -> None:
    if file := HEADS[name]["file"]:
        api.open_head(ROOT.parent / "shared" / "heads" / file)
        return
    open_save.new_scene()
    if name == "suzanne":
        bpy.ops.mesh.primitive_monkey_add()
    else:
        api.remove_rig(api.add_head(["visemes"], controls=False))


def arrays(name: str) -> tuple[Geometry, Appearance]:
    if not (path := FOLDER / f"{name}.pickle").exists():
        open_head(name)
        FOLDER.mkdir(parents=True, exist_ok=True)
        objects = visible_surfaces()
        path.write_bytes(pickle.dumps((meshes.geometry(objects), materials.appearance(objects))))
    return pickle.loads(path.read_bytes())
