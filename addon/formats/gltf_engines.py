"""Changes to a glTF file that one game engine's importer needs."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from .gltf_document import Document, Json, target_names


def join_shared_targets(document: Document) -> None:
    """Join the meshes of one skin that have targets, since Unreal wants each name only once."""
    hosts: dict[int, int] = {}
    nodes = document.json["nodes"]
    for index, node in enumerate(nodes):
        if "skin" in node and target_names(document.meshes[node["mesh"]]):
            host = hosts.setdefault(node["skin"], index)
            if host != index:
                for animation in document.json.get("animations", ()):
                    _join_weights(document, animation, (index, host))
                _join(
                    document,
                    document.meshes[nodes[host]["mesh"]],
                    document.meshes[node.pop("mesh")],
                )
                del node["skin"]
    used = [node for node in document.json["nodes"] if "mesh" in node]
    document.json["meshes"] = [document.meshes[node["mesh"]] for node in used]
    for index, node in enumerate(used):
        node["mesh"] = index


def _join_weights(document: Document, animation: Json, nodes: tuple[int, int]) -> None:
    """Give the host, which is the second node, one channel for both meshes' weights."""
    guest, host = (document.meshes[document.json["nodes"][node]["mesh"]] for node in nodes)
    targets = [{"node": node, "path": "weights"} for node in nodes]
    channels = [channel for channel in animation["channels"] if channel["target"] in targets]
    if not channels:
        return
    samplers = {
        channel["target"]["node"]: animation["samplers"][channel["sampler"]] for channel in channels
    }
    times = np.unique(
        np.concatenate([document.read(entry["input"]) for entry in samplers.values()])
    )
    tracks: dict[str, NDArray] = {}
    for mesh in (guest, host):
        tracks |= {name: np.full(len(times), value) for name, value in _weights(mesh).items()}
    for node, mesh in zip(nodes, (guest, host), strict=True):
        if sampler := samplers.get(node):
            keyed = document.read(sampler["input"])[:, 0]
            columns = document.read(sampler["output"]).reshape(len(keyed), -1).T
            tracks |= {
                name: np.interp(times, keyed, column)
                for name, column in zip(target_names(mesh), columns, strict=True)
            }
    rows = np.column_stack([tracks[name] for name in _joined_names(host, guest)])
    joined = {
        "input": document.add(times[:, None], has_range=True),
        "output": document.add(rows.reshape(-1, 1).astype("<f4")),
    }
    kept = [
        (channel["target"], animation["samplers"][channel["sampler"]])
        for channel in animation["channels"]
        if channel not in channels
    ]
    kept.append((targets[1], joined))
    animation["channels"] = [{"sampler": at, "target": row[0]} for at, row in enumerate(kept)]
    animation["samplers"] = [dict(sampler) for _, sampler in kept]


def _weights(mesh: Json) -> dict[str, float]:
    names = target_names(mesh)
    return dict(zip(names, mesh.get("weights") or [0.0] * len(names), strict=True))


def _joined_names(host: Json, guest: Json) -> list[str]:
    return [*dict.fromkeys([*target_names(host), *target_names(guest)])]


def _join(document: Document, host: Json, guest: Json) -> None:
    names, weights = _joined_names(host, guest), _weights(guest) | _weights(host)
    for mesh in (guest, host):
        for primitive in mesh["primitives"]:
            targets = dict(zip(target_names(mesh), primitive["targets"], strict=True))
            size = document.json["accessors"][primitive["attributes"]["POSITION"]]["count"]
            still = document.add_sparse(np.zeros((size, 3), "<f4"), has_range=True)
            kinds = primitive["targets"][0]
            primitive["targets"] = [
                targets.get(name) or dict.fromkeys(kinds, still) for name in names
            ]
    host["primitives"] += guest["primitives"]
    host["weights"] = [weights[name] for name in names]
    host["extras"]["targetNames"] = names


def make_names_unique(document: Document) -> None:
    """Add its mesh's name to a target that has the name of one on a larger mesh."""
    seen = Counter[str]()
    for mesh in sorted(document.meshes, key=lambda entry: -len(target_names(entry))):
        names = target_names(mesh)
        seen.update(names)
        names[:] = [name if seen[name] == 1 else f"{name}_{mesh['name']}" for name in names]
