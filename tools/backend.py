"""The build backend: setuptools', with the built-in head derived first."""

from collections.abc import Callable
from typing import Any

from setuptools import build_meta

from .head.build import ensure_built


def _with_head(hook: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any, **options: Any) -> Any:
        ensure_built()
        return hook(*arguments, **options)

    return run


build_wheel = _with_head(build_meta.build_wheel)
build_sdist = _with_head(build_meta.build_sdist)
build_editable = _with_head(build_meta.build_editable)
prepare_metadata_for_build_wheel = _with_head(build_meta.prepare_metadata_for_build_wheel)
prepare_metadata_for_build_editable = _with_head(build_meta.prepare_metadata_for_build_editable)
