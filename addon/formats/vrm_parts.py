"""Marks a VRM's nodes, meshes and materials, to know them again in an export."""

import json
from collections.abc import Callable

from ..migrations import VRM_PART
from ..model.key_names import KeyMap, recognised
from . import vrm, vrm_tables
from .gltf_document import Document, Json, target_names

_MAX_NAME_BYTES = 58  # Blender 4 cuts a key's name at 63, and a number may have to follow.


def label(document: Json) -> None:
    """Mark each node, mesh and material with its number, in a way that the importer carries over.

    Targets get names that Blender will not change, since the tables go by number and it by name.
    """
    for kind in ("nodes", "meshes", "materials"):
        for index, part in enumerate(document.get(kind, ())):
            extras = part["extras"] = part["extras"] if isinstance(part.get("extras"), dict) else {}
            extras[VRM_PART.name] = json.dumps({"index": index, "version": VRM_PART.version})
    for mesh in document["meshes"]:
        given, names = target_names(mesh), ["Basis"]
        counts = (len(primitive.get("targets", ())) for primitive in mesh["primitives"])
        for index in range(max(counts)):
            stem = (given[index] if index < len(given) else "") or f"target_{index}"
            stem = name = stem.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
            while name in names:
                name = f"{stem}.{index:03}" if name == stem else f"{name}_"
            names.append(name)
        mesh["extras"]["targetNames"] = names[1:]


def meanings(document: Json, mesh: int) -> KeyMap:
    """Return what a mesh's targets show, going by the expressions that have just one of them."""
    names, found = target_names(document["meshes"][mesh]), KeyMap()
    expressions = vrm.expressions(document)
    for name, pose in (recognised(expressions) | vrm.PRESETS).items():
        binds = [bind for bind in expressions.get(name, ()) if bind.mesh == mesh]
        if len(binds) == 1 and 0.25 <= binds[0].weight <= 1 and 0 <= binds[0].target < len(names):
            # A key that turns both eyes is driven as one that turns the left.
            channels = [*pose][:1] if name.startswith("look") else pose
            found.setdefault(
                names[binds[0].target],
                {channel: pose[channel] / binds[0].weight for channel in channels},
            )
    return found


def numbers(
    document: Document, source: Json, present_names: Callable[[str], list[str]]
) -> vrm_tables.Numbers:
    """Read the parts' marks from the exported file, and take them off.

    `present_names` gives what the source's targets are called now, on the mesh of this name.
    """
    nodes, origins, materials = (
        _marks(document.json.get(kind, ())) for kind in ("nodes", "meshes", "materials")
    )
    split: dict[int, list[int]] = {}
    for new, old in origins.items():
        split.setdefault(old, []).append(new)
    keys = {new: present_names(document.meshes[new]["name"]) for new in origins}
    exported = [*map(target_names, document.meshes)]

    def binds(old: vrm.Bind) -> list[vrm.Bind]:
        """Return the binds in the exported file that stand for one of the source's.

        A mesh that has been joined to another has left its keys there, under their names.
        """
        names = {new: keys[new] for new in split.get(old.mesh, ())}
        names = names or dict.fromkeys(range(len(exported)), source["targets"][old.mesh])
        return [
            vrm.Bind(new, exported[new].index(key_names[old.target]), old.weight)
            for new, key_names in names.items()
            if 0 <= old.target < len(key_names) and key_names[old.target] in exported[new]
        ]

    return vrm_tables.Numbers(
        {old: new for new, old in reversed(nodes.items())}, split, materials, binds
    )


def _marks(parts: list[Json]) -> dict[int, int]:
    """Return for each marked part its number in the source."""
    marks = {}
    for index, part in enumerate(parts):
        if mark := part.get("extras", {}).pop(VRM_PART.name, None):
            marks[index] = json.loads(mark)["index"]
        if not part.get("extras", True):
            del part["extras"]
    return marks
