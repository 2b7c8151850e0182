"""Stands a VRM's skeleton as its apps expect: at the origin, facing ahead, and in 0.x unturned."""

import numpy as np

from ..errors import MienError
from ..maths import Floats, lengths
from ..rotations import about_axis, decomposed, from_quaternion
from . import vrm
from .gltf_document import Document, Json


def world_matrices(document: Json) -> Floats:
    nodes = document["nodes"]
    matrices = np.array([_matrix(node) for node in nodes])
    for parent, child in _links(nodes):
        matrices[child] = matrices[parent] @ matrices[child]
    return matrices


def measures(document: Json) -> Json:
    """Return where the hips are, which way is left, and the body's size in the hips' own units."""
    bones, matrices = vrm.human_bones(document), world_matrices(document)
    hips, head, left, right = (
        matrices[bones[name]] for name in ("hips", "head", "leftUpperLeg", "rightUpperLeg")
    )
    across, height = (left - right)[:3, 3], float(lengths((head - hips)[:3, 3]))
    return {
        "hips": hips[:3, 3].tolist(),
        "heading": float(np.arctan2(-across[2], across[0])),
        "height": height,
        "size": height / abs(np.linalg.det(hips)) ** (1 / 3),
    }


def stand(document: Document, original: Json) -> None:
    """Undo where the character was put in its scene. `original` has its first measures."""
    nodes, now = document.json["nodes"], measures(document.json)
    before = world_matrices(document.json)
    if np.linalg.det(before[vrm.human_bones(document.json)["hips"]]) < 0:
        raise MienError("a VRM cannot be mirrored; take the negative scale off the character")
    placing = np.eye(4)
    placing[:3, :3] = about_axis(1, np.array([original["heading"] - now["heading"]]))[0]
    wanted = np.array(original["hips"]) * now["height"] / original["height"]
    placing[[0, 2], 3] = (wanted - placing[:3, :3] @ now["hips"])[[0, 2]]
    placed = placing @ before
    after = placed.copy()
    if vrm.is_version_0(document.json):
        # A mesh that no skin moves keeps its turn and scale, which nothing else would carry.
        is_plain = ["mesh" not in node or "skin" in node for node in nodes]
        after[is_plain, :3, :3] = np.eye(3)
    for skin in document.json.get("skins", ()):
        joints = skin["joints"]
        binds = document.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        binds = np.linalg.solve(after[joints], placed[joints] @ binds)
        binds[:, 3] = 0, 0, 0, 1
        skin["inverseBindMatrices"] = document.add(
            binds.swapaxes(1, 2).reshape(-1, 16).astype("<f4")
        )
    local = after.copy()
    for parent, child in _links(nodes):
        local[child] = np.linalg.solve(after[parent], after[child])
    for node, matrix in zip(nodes, local, strict=True):
        place, turn, scale = (rows[0] for rows in decomposed(matrix[None]))
        node |= {
            "translation": place.tolist(),
            "rotation": np.roll(turn, -1).tolist(),
            "scale": scale.tolist(),
        }


def _links(nodes: list[Json]) -> list[tuple[int, int]]:
    """Return each parent with each of its children, the nearer to a root before the farther."""
    children = {child for node in nodes for child in node.get("children", ())}
    order, links = [index for index in range(len(nodes)) if index not in children], []
    for parent in order:
        for child in nodes[parent].get("children", ()):
            if child in children:  # A damaged file may list a node twice.
                children.remove(child)
                order.append(child)
                links.append((parent, child))
    return links


def _matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T.astype(float)
    matrix = np.eye(4)
    turn = from_quaternion(np.roll(node.get("rotation", (0, 0, 0, 1)), 1))
    matrix[:3, :3] = turn * node.get("scale", (1, 1, 1))
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix
