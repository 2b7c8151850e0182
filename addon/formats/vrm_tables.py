"""Takes a VRM's own tables out of its file, and fits them to a file that is exported afresh.

The tables point to nodes, meshes and materials by number, and an export numbers those anew.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from ..errors import MienError
from . import vrm, vrm_materials, vrm_skeleton
from .gltf_document import Document, Json, holders_of, target_names

_LENGTHS = ("offset", "tail", "radius", "hitRadius", "firstPersonBoneOffset", "offsetFromHeadBone")
_NEEDED = (
    "hips", "spine", "head",
    *(side + part for side in ("left", "right")
      for part in ("UpperLeg", "LowerLeg", "Foot", "UpperArm", "LowerArm", "Hand")),
)  # fmt: skip


class Numbers(NamedTuple):
    """Where the source's parts are in the exported file. What has been deleted is missing."""

    nodes: Mapping[int, int]
    meshes: Mapping[int, list[int]]  # A mesh may have been split into several.
    origins: Mapping[int, int]  # Each exported material has the source's that it was.
    binds: Callable[[vrm.Bind], list[vrm.Bind]]


def extracted(document: Json, buffer: bytes) -> tuple[Json, dict[int, bytes]]:
    """Return all of a VRM that a scene does not hold, laid out as in the file, and its pictures."""
    source = {name: document.get(name, []) for name in ("materials", "textures", "samplers")}
    source["extensions"] = _vrm_extensions(document)
    source["nodes"] = [
        {name: node[name] for name in ("name", "mesh") if name in node}
        | {"extensions": _vrm_extensions(node)}
        for node in document["nodes"]
    ]
    source["targets"] = [*map(target_names, document["meshes"])]
    images = document.get("images", ())
    source["images"] = [
        {name: image[name] for name in ("name", "mimeType") if name in image} for image in images
    ]
    source["copyright"] = document.get("asset", {}).get("copyright")
    is_whole = vrm.human_bones(document).keys() >= set(_NEEDED)
    source["measures"] = vrm_skeleton.measures(document) if is_whole else None
    pictures = {}
    for index in vrm_materials.pictures_to_keep(source):
        if "bufferView" in images[index]:
            view = document["bufferViews"][images[index]["bufferView"]]
            pictures[index] = buffer[
                (start := view.get("byteOffset", 0)) : start + view["byteLength"]
            ]
    return source, pictures


def attach(
    document: Document, source: Json, pictures: Mapping[int, bytes], numbers: Numbers
) -> None:
    """Make an exported glTF file a VRM, with the source's humanoid, springs and other tables."""
    file, source = document.json, deepcopy(source)
    bones = vrm.human_bones(source)
    if source["measures"] is None:
        raise MienError("the VRM that this character came from had no whole humanoid")
    if lost := [name for name in _NEEDED if bones.get(name) not in numbers.nodes]:
        raise MienError(f"a VRM needs the bone for {', '.join(lost)}, which this character lacks")
    expressions = {
        name: [new for old in binds for new in numbers.binds(old)]
        for name, binds in vrm.expressions(source).items()
    }
    file.setdefault("extensions", {}).update(source["extensions"])
    textures = vrm_materials.Textures(document, source, pictures)
    toons = [
        vrm_materials.restore(material, source, numbers.origins.get(index), textures)
        for index, material in enumerate(file.get("materials", ()))
    ]
    if vrm.is_version_0(file):
        _renumber_version_0(file, source, numbers, textures)
        file["extensions"]["VRM"]["materialProperties"] = toons
    else:
        _renumber_version_1(file, source, numbers, textures)
    vrm.set_binds(file, expressions)
    vrm_skeleton.stand(document, source["measures"])
    _scale_lengths(
        file["extensions"], vrm_skeleton.measures(file)["size"] / source["measures"]["size"]
    )
    if source["copyright"]:
        file["asset"]["copyright"] = source["copyright"]
    used = (name for holder in holders_of("extensions", file) for name in holder["extensions"])
    file["extensionsUsed"] = [*dict.fromkeys([*file.get("extensionsUsed", ()), *used])]


def _renumber_version_0(
    file: Json, source: Json, numbers: Numbers, textures: vrm_materials.Textures
) -> None:
    tables, nodes = file["extensions"]["VRM"], numbers.nodes
    _renumber(tables["humanoid"], "humanBones", "node", nodes)
    if "texture" in (meta := tables.get("meta", {})):
        meta["texture"] = -1 if (texture := textures.texture(meta["texture"])) is None else texture
    if "firstPersonBone" in (view := tables.get("firstPerson", {})):
        view["firstPersonBone"] = nodes.get(view["firstPersonBone"], -1)
        view["meshAnnotations"] = [
            annotation | {"mesh": mesh}
            for annotation in view.get("meshAnnotations", ())
            for mesh in numbers.meshes.get(annotation["mesh"], ())
        ]
    names = {
        source["materials"][old].get("name"): file["materials"][new].get("name")
        for new, old in numbers.origins.items()
    }
    for entry in vrm.entries(file).values():
        _renumber(entry, "materialValues", "materialName", names)
    springs = tables.get("secondaryAnimation", {})
    groups = _renumber(springs, "colliderGroups", "node", nodes)
    for spring in springs.get("boneGroups", ()):
        spring["bones"] = [nodes[old] for old in spring.get("bones", ()) if old in nodes]
        spring["colliderGroups"] = [
            groups[old] for old in spring.get("colliderGroups", ()) if old in groups
        ]
        spring["center"] = nodes.get(spring.get("center", -1), -1)
    for mesh in file["meshes"]:  # Apps for 0.x look for the targets' names on each primitive.
        for primitive in mesh["primitives"] if "targetNames" in mesh.get("extras", {}) else ():
            primitive["extras"] = {"targetNames": mesh["extras"]["targetNames"]}


def _renumber_version_1(
    file: Json, source: Json, numbers: Numbers, textures: vrm_materials.Textures
) -> None:
    tables, nodes = file["extensions"]["VRMC_vrm"], numbers.nodes
    bones = tables["humanoid"]["humanBones"]
    tables["humanoid"]["humanBones"] = {
        name: bone | {"node": nodes[bone["node"]]}
        for name, bone in bones.items()
        if bone["node"] in nodes
    }
    if (image := textures.image(tables["meta"].pop("thumbnailImage", None))) is not None:
        tables["meta"]["thumbnailImage"] = image
    if annotations := tables.get("firstPerson", {}).pop("meshAnnotations", None):
        meshes = [
            (annotation, numbers.meshes.get(source["nodes"][annotation["node"]].get("mesh"), ()))
            for annotation in annotations
        ]
        tables["firstPerson"]["meshAnnotations"] = [
            annotation | {"node": index}
            for annotation, new in meshes
            for index, node in enumerate(file["nodes"])
            if node.get("mesh") in new
        ]
    materials = {old: new for new, old in numbers.origins.items()}
    for entry in vrm.entries(file).values():
        _renumber(entry, "materialColorBinds", "material", materials)
        _renumber(entry, "textureTransformBinds", "material", materials)
    _renumber_springs(file["extensions"].get("VRMC_springBone", {}), nodes)
    for old, new in nodes.items():
        extensions = source["nodes"][old]["extensions"]
        sources = [*holders_of("source", extensions)]
        if extensions and all(link["source"] in nodes for link in sources):
            for constraint in sources:
                constraint["source"] = nodes[constraint["source"]]
            file["nodes"][new].setdefault("extensions", {}).update(extensions)


def _renumber_springs(table: Json, nodes: Mapping[int, int]) -> None:
    colliders = _renumber(table, "colliders", "node", nodes)
    for group in table.get("colliderGroups", ()):
        group["colliders"] = [colliders[old] for old in group["colliders"] if old in colliders]
    groups = _keep(table, "colliderGroups", lambda group: group["colliders"])
    for spring in table.get("springs", ()):
        _renumber(spring, "joints", "node", nodes)
        if kept := [groups[old] for old in spring.pop("colliderGroups", ()) if old in groups]:
            spring["colliderGroups"] = kept
        if (centre := spring.pop("center", None)) in nodes:
            spring["center"] = nodes[centre]
    _keep(table, "springs", lambda spring: spring.get("joints"))


def _renumber(holder: Json, name: str, field: str, numbers: Mapping[Any, Any]) -> dict[int, int]:
    """Renumber a field in each row of a list, and drop the rows whose part has gone."""
    places = _keep(holder, name, lambda row: row.get(field) in numbers)
    for row in holder.get(name, ()):
        row[field] = numbers[row[field]]
    return places


def _keep(holder: Json, name: str, is_kept: Callable[[Json], object]) -> dict[int, int]:
    """Keep some rows of a list, and return where each of those has moved to."""
    kept = [index for index, row in enumerate(holder.get(name, ())) if is_kept(row)]
    if kept:
        holder[name] = [holder[name][index] for index in kept]
    elif holder.get(name):  # Version 1 allows no empty list, and 0.x needs none.
        del holder[name]
    return {old: new for new, old in enumerate(kept)}


def _scale_lengths(extensions: Json, scale: float) -> None:
    """Keep the colliders and the viewpoint in proportion to a character that has been resized."""
    if abs(scale - 1) < 1e-4:
        return
    # An expression's `offset` moves a texture.
    parts = [
        extensions.get("VRMC_springBone"),
        *(
            tables.get(name)
            for tables in extensions.values()
            for name in ("secondaryAnimation", "firstPerson", "lookAt")
        ),
    ]
    for name in _LENGTHS:
        for holder in holders_of(name, parts):
            value = holder[name]
            is_vector = isinstance(value, dict)
            holder[name] = (
                {axis: amount * scale for axis, amount in value.items()}
                if is_vector
                else np.multiply(value, scale).tolist()
            )


def _vrm_extensions(holder: Json) -> Json:
    return {
        name: extension
        for name, extension in holder.get("extensions", {}).items()
        if name.startswith("VRM")
    }
