"""MediaPipe's models, which find a face in a picture, its points, and an eye's."""

from functools import cache
from typing import Any

import numpy as np

from ..errors import MienError
from ..maths import Floats
from ..model import point_names as fp
from ..resources import BUILT

FINDER_SIZE, MARKER_SIZE, EYE_SIZE = 128, 192, 64  # They take pictures with these sides.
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
    try:
        from . import tflite_models
    except ImportError as error:
        cause = "pictures and video need ONNX Runtime, which comes in Mien's zip for your platform"
        raise MienError(cause) from error
    return tflite_models.session((BUILT / f"{name}.tflite").read_bytes())


def require_available() -> None:
    _network("face_landmark")


def _run(name: str, picture: Floats) -> list[Floats]:
    """Return a model's outputs, the largest first."""
    inputs = {"picture": np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32)}
    return sorted(_network(name).run(None, inputs), key=lambda output: -output.size)


def find_face(picture: Floats) -> tuple[float, Floats, float]:
    """Return the likeliest face's log odds, and its centre and width as shares of the picture."""
    boxes, scores = _run("face_detection_short_range", 2 * picture - 1)
    cells = [(np.array([*np.ndindex(side, side)])[:, ::-1] + 0.5) / side for side, _ in _GRIDS]
    anchors = np.vstack(
        [
            np.repeat(centres, count, axis=0)
            for centres, (_, count) in zip(cells, _GRIDS, strict=True)
        ]
    )
    box = boxes.reshape(len(anchors), -1)[best := scores.argmax()] / FINDER_SIZE
    return float(scores.max()), anchors[best] + box[:2], float(box[2])


def face_mesh(picture: Floats) -> tuple[float, Floats]:
    """Return the log odds of a face, and its points: right, down and back, in picture widths."""
    points, presence = _run("face_landmark", picture)
    return presence.item(), points.reshape(-1, 3).astype(float) / MARKER_SIZE


def mark_eye(picture: Floats) -> tuple[Floats, Floats]:
    """Return a right eye's outline of 16 points, and its iris's centre and four edges."""
    outline, iris = (
        output.reshape(-1, 3)[:, :2] / EYE_SIZE for output in _run("iris_landmark", picture)
    )
    return outline[:16], iris
