"""MediaPipe's two face models, run by OpenCV: one finds a face in a picture, one its points."""

import importlib
from functools import cache
from typing import Any

import numpy as np

from ...maths import Floats
from ...model import point_names as fp
from ...resources import BUILT

FINDER_SIZE, MARKER_SIZE = 128, 192  # These are the sides of the pictures that they take.
# Each of these landmarks is one of the 468 points of MediaPipe's face mesh.
POINTS = {
    fp.NOSE_TIP: 4, fp.NOSE_BRIDGE: 168, fp.CHIN: 152,
    fp.UPPER_LIP_OUTER: 0, fp.UPPER_LIP_INNER: 13, fp.LOWER_LIP_INNER: 14, fp.LOWER_LIP_OUTER: 17,
    fp.LEFT_MOUTH_CORNER: 291, fp.RIGHT_MOUTH_CORNER: 61,
    fp.LEFT_EYE_INNER: 362, fp.LEFT_EYE_OUTER: 263, fp.LEFT_UPPER_LID: 386, fp.LEFT_LOWER_LID: 374,
    fp.RIGHT_EYE_INNER: 133, fp.RIGHT_EYE_OUTER: 33, fp.RIGHT_UPPER_LID: 159,
    fp.RIGHT_LOWER_LID: 145,
    fp.LEFT_BROW_MIDDLE: 334, fp.RIGHT_BROW_MIDDLE: 105,
}  # fmt: skip
_GRIDS = ((16, 2), (8, 6))  # The finder guesses so many times in each cell of these two grids.


@cache
def _network(name: str) -> Any:
    """Return a model, or None in the zip that has no OpenCV."""
    try:
        read = importlib.import_module("cv2").dnn.readNetFromTFLite
    except (ImportError, AttributeError):  # A Linux distribution's own OpenCV may be too old.
        return None
    # OpenCV cannot open a path that is not ASCII on Windows, so it is given the bytes.
    return read(np.fromfile(BUILT / f"{name}.tflite", np.uint8))


def is_available() -> bool:
    return _network("face_landmark") is not None


def _run(name: str, picture: Floats) -> list[Floats]:
    """Return a model's outputs, the largest first."""
    network = _network(name)
    network.setInput(np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32))
    return sorted(
        network.forward(network.getUnconnectedOutLayersNames()), key=lambda own: -own.size
    )


def find_face(picture: Floats) -> tuple[float, Floats, float]:
    """Return the likeliest face's log odds, and its centre and width as shares of the picture."""
    boxes, scores = _run("face_detection_short_range", 2 * picture - 1)
    cells = [(np.array([*np.ndindex(side, side)])[:, ::-1] + 0.5) / side for side, _ in _GRIDS]
    anchors = np.vstack(
        [np.repeat(own, count, axis=0) for own, (_, count) in zip(cells, _GRIDS, strict=True)]
    )
    box = boxes.reshape(len(anchors), -1)[best := scores.argmax()] / FINDER_SIZE
    return float(scores.max()), anchors[best] + box[:2], float(box[2])


def mark_face(picture: Floats) -> tuple[float, dict[str, Floats]]:
    """Return the log odds of a face, and its points: right, down and back, in picture widths."""
    points, presence = _run("face_landmark", picture)
    points = points.reshape(-1, 3).astype(float) / MARKER_SIZE
    return presence.item(), {name: points[index] for name, index in POINTS.items()}
