"""Traces each working head, against its labels: `python -m tools.benchmark_outlines`.

Each head is traced as it is, and again with glasses and a moustache.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from addon.blender.common import shutdown
from addon.maths import transformed
from addon.rigging.anatomy.placement import Geometry
from addon.rigging.detection.clicks import clicked_face
from addon.rigging.detection.clues import Clues
from addon.rigging.detection.looks import MIDDLES
from addon.rigging.detection.outlines import CENTRE, FLAT, PIXELS, Outlines
from addon.rigging.geometry.masks import overlap
from addon.rigging.geometry.surface import Surface
from addon.rigging.geometry.views import front_view
from addon.vision import face_probe

from .finder import heads, outfits
from .finder.labels import Subject

_MIN_PIXELS, _OPEN = 20, 5  # A smaller area is not judged, and a taller mouth is open.


def measures(shown: Subject, bare: Subject) -> Iterator[tuple[str, float]]:
    """Yield each area's intersection over union, and how well the lips are traced."""
    points, triangles = shown.surface.points, shown.surface.triangles
    geometry = Geometry(points, triangles, np.zeros(len(points), int))
    clues = Clues(geometry, geometry.owners == 0, lambda: shown.looks)
    outlines = Outlines(clues, clicked_face(clues, dict(zip(MIDDLES, bare.middles, strict=True))))
    right, left, mouth = (outlines.openings[name] for name in ("eye.R", "eye.L", "mouth"))

    def labelled(subject: Subject) -> dict[str, np.ndarray]:
        in_face = transformed(np.linalg.inv(outlines.from_face), subject.surface.points)
        surface = Surface(in_face, subject.surface.triangles)
        view = front_view(surface, subject.looks, CENTRE, PIXELS, PIXELS)
        kinds = subject.kinds[view.triangles] * (view.triangles >= 0)
        maps = bare.truth(transformed(outlines.from_face, view.places), kinds, 0.0)
        return dict(zip(face_probe.AREAS, np.moveaxis(maps, -1, 0), strict=False))

    truth = labelled(bare) | {"beard": labelled(shown)["beard"]}
    seen = {"eye": right.pixels | left.pixels, "iris": right.iris | left.iris}
    seen["brow"] = outlines.brow("eye.R") | outlines.brow("eye.L")
    cover = "hair" if shown is bare else "beard"
    seen[cover] = outlines.chances(cover) > 0.5
    for name, pixels in seen.items():
        if (truth[name] > 0).sum() >= _MIN_PIXELS:
            yield name, overlap(pixels & (truth[name] >= 0), truth[name] > 0)
    if shown is not bare:
        of_glasses = clues.island[clues.drawn.triangles[shown.kinds == outfits.GLASSES, 0]]
        is_off = np.isin(clues.island[clues.drawn.triangles[:, 0]], outlines.glasses)
        yield "share of the glasses that is taken off", np.isin(of_glasses, outlines.glasses).mean()
        yield "a piece of the head is taken off", bool(is_off[: len(bare.kinds)].any())
    elif (column := (truth["mouth"] > 0)[:, int(mouth.middle[0] + PIXELS / 2)]).any():
        yield "mm from the lips' middle", abs(FLAT[column, 0, 1].mean() - mouth.middle[1])
        yield "open or shut is right", (column.sum() > _OPEN) == (mouth.height > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", help="default: all that are not frozen")
    parser.add_argument("--probe", type=Path, help="one that was fitted without these sources")
    chosen, results = parser.parse_args(), defaultdict[str, list[float]](list)
    face_probe.PROBE = chosen.probe or face_probe.PROBE
    for head in heads.WORKING:
        label, random = heads.HEADS[head], np.random.default_rng(1)
        if "view" in label and label["source"] in (chosen.sources or [label["source"]]):
            plain = Subject.shared(head)
            dressed = outfits.with_glasses(plain, plain, random)
            guises = {"": plain, "dressed, ": outfits.with_moustache(dressed, plain, random)}
            for guise, subject in guises.items():
                for measure, value in measures(subject, plain):
                    results[guise + measure].append(float(value))
    for measure, values in sorted(results.items()):
        print(f"| {measure} | {np.mean(values):.2f} | {np.median(values):.2f} | {len(values)} |")
    shutdown.leave(0)
