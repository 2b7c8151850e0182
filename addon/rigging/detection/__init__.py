"""Finds a face among meshes of any size and direction, and places its landmarks."""

import logging
from dataclasses import replace

import numpy as np

from ...errors import MienError
from ...maths import Floats, transformed
from . import finder
from .clicks import Clicks, clicked_face
from .clues import Clues, Detection
from .face_view import FaceView
from .layers import eye_layers
from .looks import MIDDLES
from .outlines import Outlines
from .realistic import fitted_landmarks
from .second_opinion import seconded_outlines
from .tracing import traced_landmarks
from .wearing import worn

_log = logging.getLogger(__name__)

MIN_CONFIDENCE = finder.SURE  # A landmark with less confidence is reported as doubtful.


class NoFaceError(MienError):
    """There is no face, or none that can be trusted; its eyes and mouth must be clicked.

    `guess` has the likeliest places, in the form of `clicks`, or is None if nothing was seen.
    """

    guess: dict[str, Floats] | None = None


def detect(clues: Clues, clicks: Clicks | None = None) -> Detection:
    """Return the landmarks of the first face that is sure, or is borne out in some other way."""
    best = None
    for face in [clicked_face(clues, clicks)] if clicks else finder.faces(clues):
        is_better, is_sure = (
            best is None or face.score > best.score,
            bool(clicks) or face.score >= finder.SURE,
        )
        if is_better and (view := FaceView.of(clues, outlines := Outlines(clues, face))):
            if _log.isEnabledFor(logging.DEBUG):
                _log.debug(
                    "its left eye has these layers: %s", [*eye_layers(view, outlines, "eye.L")]
                )
            if fitted := fitted_landmarks(view, outlines):
                return _with_looks(fitted, view, outlines)
            _log.debug("the template does not fit the face")
            if not is_sure and (seconded := seconded_outlines(outlines)):
                outlines.openings, is_sure = seconded, True
            if is_sure:
                return _with_looks(traced_landmarks(view, outlines), view, outlines)
            best = face
    if best is None:
        raise NoFaceError(
            "the face is not on the chosen mesh" if clicks else "no face could be found"
        )
    error = NoFaceError("no face could be found for sure")
    error.guess = dict(zip(MIDDLES, best.middles, strict=True))
    raise error


def _with_looks(found: Detection, view: FaceView, outlines: Outlines) -> Detection:
    to_found = np.linalg.inv(found.tracing.from_face) @ outlines.from_face
    seen = {
        stop: transformed(to_found, view.place_at(at, on_piece=True))
        for name, outline in outlines.openings.items()
        if outline.is_seen
        for stop, at in (view.on_paint(outline) if name == "mouth" else outline).named(name).items()
    }
    tracing = found.tracing._replace(worn=worn(view, outlines, to_found), seen=seen)
    return replace(found, tracing=tracing)
