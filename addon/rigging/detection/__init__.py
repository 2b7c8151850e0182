"""Finds a face among meshes of any size and direction, and places its landmarks."""

from ...errors import MienError
from . import human, muzzles, pictures, seeds
from .clues import Clues, Detection, Detector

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


class NoFaceError(MienError):
    """There is no face, or none that can be trusted; its points must be placed by hand."""


def detect(clues: Clues) -> Detection:
    for detector in DETECTORS:
        if detection := detector(clues):
            return detection
    raise NoFaceError("no face could be found")
