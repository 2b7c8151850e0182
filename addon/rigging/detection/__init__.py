"""Finds a face among meshes of any size and direction, and places its landmarks."""

import logging

from ...errors import MienError
from ...vision import face_models
from . import human, muzzles, pictures, seeds
from .clues import Clues, Detection, Detector

_log = logging.getLogger(__name__)

MIN_CONFIDENCE = 0.5  # A landmark with less confidence is reported as doubtful.
# These are tried in turn. The first is the most exact on a realistic head.
DETECTORS: tuple[Detector, ...] = (
    human.by_profile,
    pictures.by_picture,
    seeds.by_rig,
    seeds.by_eyeballs,
    human.by_any_profile,
    muzzles.by_muzzle,
)
# What it means when a detector that had all it needs finds nothing.
_MISSES: dict[Detector, str] = {
    human.by_profile: "no plainly human face fits the midlines of the largest surfaces",
    pictures.by_picture: "no view from four sides, with +Z up, shows a face that can be fitted",
    seeds.by_rig: "no face fits round the eyes that the bones or keys give",
    seeds.by_eyeballs: "no face fits round a level pair of like, round pieces",
    human.by_any_profile: "no human face fits any surface's midline, or either end of the body",
    muzzles.by_muzzle: "no muzzle has a nose, an eye and a mouth that can be traced",
}


class NoFaceError(MienError):
    """There is no face, or none that can be trusted; its points must be placed by hand."""


def detect(clues: Clues) -> Detection:
    for detector in DETECTORS:
        if detection := detector(clues):
            _log.debug("%s found the face", _name(detector))
            return detection
        if _log.isEnabledFor(logging.DEBUG):
            _log.debug("%s passed over the head: %s", _name(detector), _reason(detector, clues))
    raise NoFaceError("no face could be found")


def _name(detector: Detector) -> str:
    return getattr(detector, "__name__", repr(detector))


def _reason(detector: Detector, clues: Clues) -> str:
    """Say why a detector has found no face."""
    if detector is pictures.by_picture and not face_models.is_available():
        return "it needs OpenCV"
    if detector is seeds.by_rig and not {"eye.L", "eye.R"} <= clues.rig.places.keys():
        return "no bones or keys show where both eyes are"
    return _MISSES.get(detector, "it found no face")
