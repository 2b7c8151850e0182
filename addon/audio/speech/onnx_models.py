"""Opens a model with ONNX Runtime, and turns its failures into one clear message."""

import importlib
import json
from pathlib import Path
from typing import Any

from ...errors import MienError
from .. import models


def runtime() -> Any:
    try:
        return importlib.import_module("onnxruntime")
    except ImportError as error:
        cause = "models need ONNX Runtime, which comes in Mien's zip for your platform"
        raise MienError(cause) from error


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise models.damaged(path) from error


def settings(path: Path, *needed: str) -> dict[str, Any]:
    try:
        found = json.loads(read(path))
        if all(name in found for name in needed):
            return found
    except (ValueError, TypeError):
        pass
    raise models.damaged(path)


def session(content: bytes, path: Path, is_reused: bool = True) -> Any:
    """Load a model. One that is run only once is not worth the time that optimising takes."""
    library = runtime()
    options = library.SessionOptions()
    options.log_severity_level = 4
    if not is_reused:
        options.graph_optimization_level = library.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        return library.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower class.
        raise models.damaged(path) from error
