"""Measures `rigs/signatures.json` on the built-in head. Run it after changing any shape."""

import json

import bpy  # noqa: F401 (brings mathutils)
import numpy as np

from addon.face.faps import KEYED_FAPS, STEPS_PER_FAPU
from addon.face.key_names import KEY_OF
from addon.resources import RIGS
from addon.rigging.choices import USUAL_SETS
from addon.rigging.generate import generate
from addon.rigging.head import Head
from addon.rigging.influence import Influence
from addon.rigging.placement import Geometry
from addon.rigging.regions import regions
from addon.rigging.surface import triangulated
from addon.rigging.template import built_arrays, template

_NEGLIGIBLE = 0.03  # of a FAP's full scale


def measure() -> dict[str, dict[str, int]]:
    """For each channel's key, how far it moves every FAP's feature point, in that FAP's units."""
    points, quads = built_arrays()["face_points"].astype(float), built_arrays()["face_quads"]
    triangles = triangulated(quads)
    head = Head(Geometry(points, triangles, np.zeros(len(points), int)), dict(template().landmarks))
    channel_of = {key: channel for channel, key in KEY_OF.items()}
    signatures: dict[str, dict[str, int]] = {}
    for key, offsets in generate(head, list(USUAL_SETS), Influence(head, regions())):
        signature = signatures[channel_of[key]] = {}
        for fap in KEYED_FAPS:
            if fap.key == key:
                signature[fap.channel] = round(fap.full_scale)
            elif fap.mechanism not in ("pupil", "tongue roll"):
                travel = offsets[head.feature_vertices[fap.point]] @ fap.axis
                value = travel / head.fapus[fap.unit] * STEPS_PER_FAPU
                if abs(value) >= _NEGLIGIBLE * fap.full_scale:
                    signature[fap.channel] = round(value)
    return signatures


if __name__ == "__main__":
    rows = ",\n".join(f'    "{name}": {json.dumps(row)}' for name, row in measure().items())
    text = f'{{\n  "version": 1,\n  "signatures": {{\n{rows}\n  }}\n}}\n'
    (RIGS / "signatures.json").write_text(text, encoding="utf-8")
