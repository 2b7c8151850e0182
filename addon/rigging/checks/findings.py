"""What a check has found, and what to do about a failure."""

from dataclasses import dataclass, replace
from typing import Literal

_POINTS = "press Show Points, drag any that is off, and rebuild"
_SCULPT = "sculpt those keys, or weaken their region"
_REMEDIES = {
    "rest pose": "press Remove, and rig with Place by Hand or with Keep Mesh",
    "lid gap": f"{_POINTS}, without Keep Mesh",
    "gaze": "mark its eyeballs under Parts, or untick Keep Mesh if that is on",
    "mouth opening": f"{_POINTS}, without Keep Mesh",
    "lip seal": _POINTS,
    "lid shape": _POINTS,
    "smile": "weaken the regions of the mouth's corners",
    "smearing": _SCULPT,
    "showing through": f"check their roles under Parts, or {_SCULPT}",
    "flipped faces": _SCULPT,
    "symmetry": _POINTS,
}


@dataclass(frozen=True)
class Finding:
    check: str
    passed: bool | None  # This is None if the character has nothing to measure it on.
    value: float | None
    summary: str

    @property
    def outcome(self) -> Literal["passed", "failed", "not measured"]:
        if self.passed is None:
            return "not measured"
        return "passed" if self.passed else "failed"


def with_remedy(finding: Finding) -> Finding:
    if finding.passed is not False or finding.value is None:
        return finding
    return replace(finding, summary=f"{finding.summary}; {_REMEDIES[finding.check]}")
