"""Changes to a glTF file that one game engine's importer needs."""

import re
from collections import Counter

import numpy as np

from .gltf_document import Document, Json, target_names

_WEBP = "EXT_texture_webp"


def join_shared_targets(document: Document) -> dict[str, str]:
    """Join the meshes of one skin that have targets, since Unreal wants each name only once.

    Returns for each joined node's name that of the node which now has its mesh.
    """
    hosts: dict[int, Json] = {}
    joined = {}
    for node in document.json["nodes"]:
        if "skin" in node and target_names(document.meshes[node["mesh"]]):
            host = hosts.setdefault(node["skin"], node)
            if host is not node:
                _join(document, document.meshes[host["mesh"]], document.meshes[node.pop("mesh")])
                del node["skin"]
                joined[node["name"]] = host["name"]
    used = [node for node in document.json["nodes"] if "mesh" in node]
    document.json["meshes"] = [document.meshes[node["mesh"]] for node in used]
    for index, node in enumerate(used):
        node["mesh"] = index
    return joined


def _join(document: Document, host: Json, guest: Json) -> None:
    names = [*dict.fromkeys([*target_names(host), *target_names(guest)])]
    weights: dict[str, float] = {}
    for mesh in (guest, host):
        weights |= dict(zip(target_names(mesh), mesh.get("weights", ()), strict=False))
        for primitive in mesh["primitives"]:
            own = dict(zip(target_names(mesh), primitive["targets"], strict=True))
            size = document.json["accessors"][primitive["attributes"]["POSITION"]]["count"]
            still = document.add_sparse(np.zeros((size, 3), "<f4"), has_range=True)
            kinds = primitive["targets"][0]
            primitive["targets"] = [own.get(name) or dict.fromkeys(kinds, still) for name in names]
    host["primitives"] += guest["primitives"]
    host["weights"] = [weights.get(name, 0.0) for name in names]
    host["extras"]["targetNames"] = names


def make_names_unique(document: Document) -> None:
    """Add its mesh's name to a target that has the name of one on a larger mesh."""
    seen = Counter[str]()
    for mesh in sorted(document.meshes, key=lambda own: -len(target_names(own))):
        names = target_names(mesh)
        seen.update(names)
        names[:] = [name if seen[name] == 1 else f"{name}_{mesh['name']}" for name in names]


def suit_godot(document: Document) -> None:
    """Godot's paths to tracks are split at colons and slashes, and version 3 reads no WebP."""
    for names in map(target_names, document.meshes):
        names[:] = [re.sub("[:/]", "_", name) for name in names]
    for texture in document.json.get("textures", ()):
        texture.get("extensions", {}).pop(_WEBP, None)
        if not texture.get("extensions", True):
            del texture["extensions"]
    if textures := document.json.get("textures"):
        used = sorted({texture["source"] for texture in textures})
        document.json["images"] = [document.json["images"][index] for index in used]
        for texture in textures:
            texture["source"] = used.index(texture["source"])
    for kind in ("extensionsUsed", "extensionsRequired"):
        if names := [name for name in document.json.pop(kind, ()) if name != _WEBP]:
            document.json[kind] = names
