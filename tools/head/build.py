"""Writes the head and the models to `rigs/built`: `python -m tools.head.build`."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from addon.audio.speech import decoder, encoder
from addon.maths import Floats
from addon.resources import BUILT, RIGS, table
from addon.rigging.anatomy.template import STEPS_PER_MM
from addon.vision import dino

from .. import pretrained
from . import complexion, eyes, hair, mouth, skin, strands
from .piece import Piece, joined
from .source import MakeHuman, download

_RECIPE = RIGS / "head.json"
_STAMP = "stamp.txt"
_FACE_MODELS = (
    "face_detection/face_detection_short_range.tflite",
    "face_landmark/face_landmark.tflite",
    "iris_landmark/iris_landmark.tflite",
)
_VOICE_DETECTOR = "silero_vad/data/silero_vad_16k_sequence.onnx"


def ensure_built() -> None:
    """Build the head, unless it was built from these very sources."""
    sources = [_RECIPE, RIGS / "feature_points.json", *sorted(Path(__file__).parent.glob("*.py"))]
    sources += [Path(str(module.__file__)) for module in (pretrained, dino, encoder, decoder)]
    stamp = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    if (BUILT / _STAMP).exists() and (BUILT / _STAMP).read_text() == stamp:
        return
    with tempfile.TemporaryDirectory() as scratch:
        wheel = download(**table(_RECIPE)["source"], folder=Path(scratch))
        shutil.rmtree(BUILT, ignore_errors=True)
        BUILT.mkdir()
        build(MakeHuman(wheel, table(_RECIPE)["identity"]), BUILT)
        with ZipFile(download(**table(_RECIPE)["face_models"], folder=Path(scratch))) as models:
            for name in _FACE_MODELS:
                (BUILT / Path(name).name).write_bytes(models.read(f"mediapipe/modules/{name}"))
        with ZipFile(download(**table(_RECIPE)["voice_detector"], folder=Path(scratch))) as models:
            (BUILT / "silero_vad.onnx").write_bytes(models.read(_VOICE_DETECTOR))
        pretrained.build(Path(scratch))
    (BUILT / _STAMP).write_text(stamp)


def build(human: MakeHuman, folder: Path) -> None:
    face = skin.build(human, table(_RECIPE)["landmarks"])
    eye_centre = human.points[human.vertices("helper-l-eye")].mean(axis=0)
    # The skin comes first, so that its vertex numbers hold in the whole face too.
    parts = [face.piece, eyes.build(eye_centre), mouth.build(), strands.build(face, eye_centre)]
    mirror = face.mirror
    twins = table(RIGS / "feature_points.json")["right_of"]
    landmarks = face.landmarks | {
        twins[name]: int(mirror[vertex]) for name, vertex in face.landmarks.items() if name in twins
    }
    source_shapes = human.shapes()
    np.savez_compressed(
        folder / "head.npz",
        **_arrays("face", joined(parts)),
        **_arrays("hair", hair.build(face)),
        skin_size=len(face.piece.points),
        mirror=mirror.astype(np.int32),
        landmarks=json.dumps(landmarks),
        eye_centre=eye_centre,
        shape_names=list(face.shapes),
        shapes=np.round(np.array(list(face.shapes.values())) * STEPS_PER_MM).astype(np.int16),
        jaw_motions=[_jaw_motion(human, source_shapes[name]) for name in face.shapes],
    )
    textures = {"skin": complexion.texture(face), "eye": eyes.texture(), "mouth": mouth.texture()}
    for name, image in textures.items():
        image.save(folder / f"{name}.jpg", quality=92, subsampling=0)


def _arrays(name: str, piece: Piece) -> dict[str, NDArray]:
    return {
        f"{name}_points": piece.points.astype(np.float32),
        f"{name}_quads": piece.quads.astype(np.int32),
        f"{name}_uvs": piece.uvs.astype(np.float32),
        f"{name}_materials": piece.materials,
    }


def _jaw_motion(human: MakeHuman, offsets: Floats) -> Floats:
    """Return the 4 x 3 matrix that takes a point (x, y, z, 1) on the jaw to a shape's offset."""
    teeth = human.vertices("helper-lower-teeth")
    places = np.column_stack([human.points[teeth], np.ones(len(teeth))])
    return np.linalg.lstsq(places, offsets[teeth], rcond=None)[0]


if __name__ == "__main__":
    ensure_built()
