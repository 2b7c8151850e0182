"""Measures `rigs/signatures.json` on the built-in head. Run it after changing any shape."""

import json

import bpy  # noqa: F401 (brings mathutils)
import numpy as np

from addon.maths import Floats
from addon.model.faps import FAPS, KEYED_FAPS, STEPS_PER_FAPU
from addon.model.key_names import KEY_OF
from addon.resources import RIGS
from addon.rigging.anatomy.head import Head
from addon.rigging.anatomy.placement import Geometry
from addon.rigging.anatomy.template import built_arrays, template
from addon.rigging.choices import DEFAULT_SETS
from addon.rigging.geometry.surface import triangulated
from addon.rigging.shapes.generate import generate
from addon.rigging.shapes.influence import Influence
from addon.rigging.shapes.regions import regions

_NEGLIGIBLE = 0.03  # This is a fraction of a FAP's full scale.
# The chin, the tongue and the lower lip's push count from where the opening jaw takes them.
_CARRIED_BY_JAW = ("FAP14", "FAP16", "FAP18", "FAP44", "FAP45", "FAP46")


def measure() -> dict[str, dict[str, int]]:
    """Return for each channel's key how far it moves every FAP's feature point, in that FAP's
    units.
    """
    points, quads = built_arrays()["face_points"].astype(float), built_arrays()["face_quads"]
    triangles = triangulated(quads)
    head = Head(Geometry(points, triangles, np.zeros(len(points), int)), dict(template().landmarks))
    channel_of = {key: channel for channel, key in KEY_OF.items()}
    travels = {
        channel_of[key]: _travels(head, key, offsets)
        for key, offsets in generate(head, list(DEFAULT_SETS), Influence(head, regions()))
    }
    jaw = dict(travels["FAP03"])
    for channel, travel in travels.items():
        opening = travel["FAP03"] / jaw["FAP03"] if channel not in _CARRIED_BY_JAW else 0.0
        travel |= {name: travel[name] - opening * jaw[name] for name in _CARRIED_BY_JAW}
    return {
        channel: {
            name: round(value)
            for name, value in travel.items()
            if abs(value) >= _NEGLIGIBLE * FAPS[name].full_scale
        }
        for channel, travel in travels.items()
    }


def _travels(head: Head, key: str, offsets: Floats) -> dict[str, float]:
    travels = {}
    for fap in KEYED_FAPS:
        if fap.key == key:
            travels[fap.channel] = fap.full_scale
        elif fap.mechanism not in ("pupil", "tongue roll"):
            travel = offsets[head.feature_vertices[fap.point]] @ fap.axis
            travels[fap.channel] = travel / head.fapus[fap.unit] * STEPS_PER_FAPU
    return travels


if __name__ == "__main__":
    rows = ",\n".join(f'    "{name}": {json.dumps(row)}' for name, row in measure().items())
    text = f'{{\n  "version": 1,\n  "signatures": {{\n{rows}\n  }}\n}}\n'
    (RIGS / "signatures.json").write_text(text, encoding="utf-8")
