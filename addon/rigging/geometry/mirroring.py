"""Mirrors a shape to the other side of a face, whether or not its two halves have the same mesh."""

import numpy as np

from ...maths import Floats, lengths
from .alignment import Warp
from .surface import Surface

_FLIP = np.array([-1.0, 1.0, 1.0])
_NEIGHBOURS, _TWIN_GAP, _MARGIN = 10, 0.05, 8.0
_TURN_COST = 5.0  # Lips touch, but face opposite ways. Doing so costs twice this many millimetres.


def mirrored_offsets(surface: Surface, offsets: Floats, twins: Floats) -> Floats:
    """Return the shape's mirror image in face space. `twins` are pairs of places that match."""
    # The bpy wheel has mathutils only once bpy itself is imported.
    from mathutils.kdtree import KDTree

    points, result = surface.points, np.zeros_like(offsets)
    if not len(moved := points[offsets.any(axis=1)]):
        return result
    images = points * _FLIP
    if len(twins):
        images = Warp(twins[:, 0] * _FLIP, twins[:, 1], np.full(len(twins), 2.0))(images)
    low, high = moved.min(axis=0) - _MARGIN, moved.max(axis=0) + _MARGIN
    tree = KDTree(len(points))
    for index in np.flatnonzero(
        ((points > low - _MARGIN) & (points < high + _MARGIN)).all(axis=1)
    ).tolist():
        tree.insert(points[index].tolist(), index)
    tree.balance()
    wanted = np.flatnonzero(((images > low) & (images < high)).all(axis=1))
    hits = [
        [hit[1] for hit in tree.find_n(image, _NEIGHBOURS)] for image in images[wanted].tolist()
    ]
    near = np.array(hits, int).reshape(len(wanted), -1)
    facing = np.einsum("nkc,nc->nk", surface.normals[near], surface.normals[wanted] * _FLIP)
    exact = lengths(points[near] - points[wanted, None] * _FLIP)
    costs = np.where(exact < _TWIN_GAP, 0, lengths(points[near] - images[wanted, None]))
    # A lash lies on a lid, but belongs to a piece of another size.
    sizes = np.log(np.bincount(islands := surface.islands())[islands])
    costs += _TURN_COST * (1 - facing + np.minimum(np.abs(sizes[near] - sizes[wanted, None]), 2))
    shares = 1 / (costs + 0.01) ** 3
    result[wanted] = np.einsum(
        "nk,nkc->nc", shares / shares.sum(axis=1, keepdims=True), offsets[near]
    )
    return result * _FLIP
