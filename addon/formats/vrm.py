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


def is_version_0(document: Json) -> bool:
    return "VRMC_vrm" not in document["extensions"]


def _tables(document: Json) -> Json:
    return document["extensions"]["VRM" if is_version_0(document) else "VRMC_vrm"]


def entries(document: Json) -> dict[str, Json]:
    """Return each expression's entry, with presets under their names in 1.0."""
    tables = _tables(document)
    if not is_version_0(document):
        kinds = tables.get("expressions", {})
        return kinds.get("custom", {}) | kinds.get("preset", {})
    presets = {old: name for name, old in _OLD_NAMES.items() if old != "unknown"}
    found: dict[str, Json] = {}
    for group in tables.get("blendShapeMaster", {}).get("blendShapeGroups", ()):
        name = presets.get(group.get("presetName")) or group.get("name", "")
        while name in found:
            name += "_"
        found[name] = group
    return found


def expressions(document: Json) -> dict[str, list[Bind]]:
    nodes = document["nodes"]
    return {
        name: [
            Bind(bind["mesh"], bind["index"], bind["weight"] / 100)
            for bind in entry.get("binds", ())
        ]
        + [
            Bind(nodes[bind["node"]]["mesh"], bind["index"], bind["weight"])
            for bind in entry.get("morphTargetBinds", ())
        ]
        for name, entry in entries(document).items()
    }


def set_binds(document: Json, binds: Mapping[str, list[Bind]]) -> None:
    """Give expressions that the file has these morph targets, in place of their present ones."""
    known = entries(document)
    for name, new_binds in binds.items():
        _bind(document, known[name], new_binds)


def add_expressions(document: Json, wanted: Mapping[str, list[Bind]]) -> None:
    """Add expressions. One that the file has is kept as it is, unless it does nothing."""
    known = {name.lower(): entry for name, entry in entries(document).items()}
    for name, binds in wanted.items():
        if name.lower() not in known:
            known[name.lower()] = _new_entry(document, name)
        entry = known[name.lower()]
        if not any(bound for kind, bound in entry.items() if kind.endswith(("inds", "Values"))):
            _bind(document, entry, binds)
            if binds and not is_version_0(document):
                entry |= _TABLE["presets"].get(name, {}).get("overrides", {})


def _new_entry(document: Json, name: str) -> Json:
    # Apps look for ARKit's names with a capital.
    label = name[0].upper() + name[1:]
    if is_version_0(document):
        entry = {
            "name": label if name in _ARKIT or name in PRESETS else name,
            "presetName": _OLD_NAMES.get(name, "unknown"),
            "materialValues": [],
            "isBinary": False,
        }
        master = _tables(document).setdefault("blendShapeMaster", {})
        master.setdefault("blendShapeGroups", []).append(entry)
        return entry
    kinds = _tables(document).setdefault("expressions", {})
    kind = kinds.setdefault("preset" if name in PRESETS else "custom", {})
    return kind.setdefault(label if name in _ARKIT else name, {})


def _bind(document: Json, entry: Json, binds: list[Bind]) -> None:
    if is_version_0(document):
        entry["binds"] = [
            {"mesh": bind.mesh, "index": bind.target, "weight": round(100 * bind.weight, 4)}
            for bind in binds
        ]
        return
    entry["morphTargetBinds"] = [
        {"node": index, "index": bind.target, "weight": bind.weight}
        for bind in binds
        for index, node in enumerate(document["nodes"])
        if node.get("mesh") == bind.mesh
    ]
    if not binds:
        del entry["morphTargetBinds"]


def human_bones(document: Json) -> dict[str, int]:
    """Return the node of each of the humanoid's bones."""
    bones = _tables(document).get("humanoid", {}).get("humanBones", {})
    rows = ((bone["bone"], bone) for bone in bones) if is_version_0(document) else bones.items()
    return {name: bone["node"] for name, bone in rows if 0 <= bone["node"] < len(document["nodes"])}


def role_nodes(document: Json) -> dict[str, int]:
    """Return the nodes that the file gives Mien's roles."""
    bones = human_bones(document)
    return {role: bones[name] for name, role in _TABLE["bones"].items() if name in bones}


def forbids_changes(document: Json) -> bool:
    meta = _tables(document).get("meta", {})
    if not is_version_0(document):
        return meta.get("modification", "prohibited") == "prohibited"
    # VRoid Hub writes its terms into an address.
    urls = f"{meta.get('otherPermissionUrl')} {meta.get('otherLicenseUrl')}"
    return str(meta.get("licenseName")).endswith("_ND") or "modification=disallow" in urls
