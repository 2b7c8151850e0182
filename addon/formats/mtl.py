"""The one thing in an OBJ's material file that Blender misreads: Maya's way of writing opacity."""

import re
from pathlib import Path

_NUMBER = r"[ \t]+(\d*\.?\d+)"


def maya_opacities(obj: Path) -> dict[str, float]:
    """Return opacities by material name. Maya writes `illum 4`, no `d`, and its opacity as `Tf`."""
    opacities = {}
    for library in re.findall(rb"^mtllib[ \t]+(.+?)\s*$", obj.read_bytes(), re.MULTILINE):
        path = obj.parent / library.decode(errors="replace")
        text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
        for material in re.split(r"(?m)^newmtl[ \t]+", text)[1:]:
            colour = re.search(rf"(?m)^\s*Tf{_NUMBER * 3}", material)
            by_maya = re.search(r"(?m)^\s*illum\s+4\b", material) and not re.search(
                r"(?m)^\s*d\s", material
            )
            if colour and by_maya:
                opacities[material.split("\n")[0].strip()] = sum(map(float, colour.groups())) / 3
    return opacities
