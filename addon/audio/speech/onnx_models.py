"""What the neural models share: ONNX Runtime, and one clear message for each way to fail."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...errors import MienError
from .. import models


def library(name: str) -> Any:
    """Import ONNX Runtime, or a module that needs it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        needs = "Mien's zip for your platform, and on a Mac macOS 13.4"
        raise MienError(f"neural models need {needs} ({error})") from error


def session_settings(is_reused: bool = True) -> dict[str, Any]:
    """Return a session's options. One that is run once is not worth the time to optimise it."""
    runtime = library("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    if not is_reused:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return {"sess_options": options, "providers": ["CPUExecutionProvider"]}


@contextmanager
def loading(path: Path) -> Iterator[None]:
    """Report a failure to load a model as damage to its files."""
    try:
        yield
    except MienError:
        raise
    except Exception as error:  # The libraries' errors share no narrower class.
        raise models.damaged(path) from error
