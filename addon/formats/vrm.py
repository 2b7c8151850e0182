"""The tables of a VRM 0.x or 1.0 file: its expressions, its humanoid bones and its terms."""

from collections.abc import Mapping
from typing import NamedTuple

from ..model.channels import Pose, as_pose
from ..model.presets import EXPRESSIONS
from ..model.units import ARKIT
from ..resources import RIGS, table
from .gltf_document import Json

_TABLE = table(RIGS / "vrm.json")
# Each preset has its name in 0.x, and the pose that it shows.
_OLD_NAMES: dict[str, str] = {name: row["0.x"] for name, row in _TABLE["presets"].items()}
PRESETS: dict[str, Pose] = {
    name: EXPRESSIONS[row["shows"]] if isinstance(row["shows"], str) else as_pose(row["shows"])
    for name, row in _TABLE["presets"].items()
}
_ARKIT = {name for shape in ARKIT.values() for name in shape.channels}


class Bind(NamedTuple):
    mesh: int
    target: int
    weight: float


def is_vrm(document: Json) -> bool:
    return bool({"VRM", "VRMC_vrm"} & document.get("extensions", {}).keys())


def _tables(document: Json) -> tuple[Json, bool]:
    """Return the file's VRM extension, and whether it is of version 0.x."""
    extensions = document["extensions"]
    return extensions.get("VRMC_vrm") or extensions["VRM"], "VRMC_vrm" not in extensions


def _by_name(document: Json) -> dict[str, Json]:
    """Return each expression's entry, with presets under their names in 1.0."""
    tables, is_old = _tables(document)
    if not is_old:
        own = tables.get("expressions", {})
        return own.get("custom", {}) | own.get("preset", {})
    presets = {old: name for name, old in _OLD_NAMES.items() if old != "unknown"}
    groups = tables.get("blendShapeMaster", {}).get("blendShapeGroups", ())
    return {presets.get(own.get("presetName")) or own.get("name", ""): own for own in groups}


def expressions(document: Json) -> dict[str, list[Bind]]:
    nodes = document["nodes"]
    return {
        name: [
            Bind(own["mesh"], own["index"], own["weight"] / 100) for own in entry.get("binds", ())
        ]
        + [
            Bind(nodes[own["node"]]["mesh"], own["index"], own["weight"])
            for own in entry.get("morphTargetBinds", ())
        ]
        for name, entry in _by_name(document).items()
    }


def bind(document: Json, wanted: Mapping[str, list[Bind]]) -> None:
    """Add expressions. One that the file has is kept as it is, unless it does nothing."""
    tables, is_old = _tables(document)
    known = {name.lower(): entry for name, entry in _by_name(document).items()}
    for name, binds in wanted.items():
        entry = known.get(name.lower(), {})
        if any(own for kind, own in entry.items() if kind.endswith(("inds", "Values"))):
            continue
        if is_old:
            if not entry:
                # Apps look for ARKit's names with a capital in 0.x.
                label = name[0].upper() + name[1:] if name in _ARKIT or name in PRESETS else name
                entry = {"name": label, "presetName": _OLD_NAMES.get(name, "unknown")}
                groups = tables.setdefault("blendShapeMaster", {}).setdefault(
                    "blendShapeGroups", []
                )
                groups.append(entry := entry | {"materialValues": [], "isBinary": False})
            entry["binds"] = [
                {"mesh": own.mesh, "index": own.target, "weight": 100 * own.weight} for own in binds
            ]
        else:
            if not entry:
                kinds = tables.setdefault("expressions", {})
                entry = kinds.setdefault("preset" if name in PRESETS else "custom", {})[name] = {}
            if binds:
                entry["morphTargetBinds"] = [
                    {"node": index, "index": own.target, "weight": own.weight}
                    for own in binds
                    for index, node in enumerate(document["nodes"])
                    if node.get("mesh") == own.mesh
                ]


def bone_names(document: Json) -> dict[str, str]:
    """Return the names of the nodes that the file gives Mien's roles."""
    tables, is_old = _tables(document)
    bones = tables.get("humanoid", {}).get("humanBones", {})
    bones = {own["bone"]: own for own in bones} if is_old else bones
    return {
        role: document["nodes"][bones[name]["node"]].get("name", "")
        for name, role in _TABLE["bones"].items()
        if name in bones
    }


def forbids_changes(document: Json) -> bool:
    tables, is_old = _tables(document)
    meta = tables.get("meta", {})
    if not is_old:
        return meta.get("modification", "prohibited") == "prohibited"
    # VRoid Hub writes its terms into an address.
    urls = f"{meta.get('otherPermissionUrl')} {meta.get('otherLicenseUrl')}"
    return str(meta.get("licenseName")).endswith("_ND") or "modification=disallow" in urls
