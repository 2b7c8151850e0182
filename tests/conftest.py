import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from addon.audio import models
from addon.errors import MienError
from addon.jobs import finish
from addon.resources import ROOT
from tools.head.build import ensure_built

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_sessionfinish(session, exitstatus):
    if "bpy" in sys.modules:
        from addon.blender.common.shutdown import leave

        session.config.add_cleanup(lambda: leave(int(exitstatus)))


@pytest.fixture(scope="session", autouse=True)
def built_head():
    ensure_built()


@pytest.fixture(autouse=True)
def library(tmp_path_factory, monkeypatch):
    """An empty one, in place of the user's."""
    folder = tmp_path_factory.mktemp("library")
    monkeypatch.setenv("MIEN_LIBRARY", str(folder))
    monkeypatch.setenv("MIEN_MODELS", str(folder / "models"))
    return folder


@pytest.fixture(scope="session")
def shared() -> Path:
    """The sample heads and files, which have licences of their own."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        assert not os.environ.get("MIEN_REQUIRE_SAMPLES"), "the sample folder ../shared is missing"
        pytest.skip("the sample folder ../shared is not beside the checkout")
    return folder


def _fetched(name, tmp_path_factory, subfolder=""):
    """MIEN_TEST_MODELS names a folder that keeps models from one run to the next."""
    kept = os.environ.get("MIEN_TEST_MODELS") or tmp_path_factory.mktemp("models")
    folder = str(Path(kept, subfolder))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIEN_MODELS", folder)
        try:
            if not (model := models.named(name)).paths():
                finish(models.fetch(model))
        except MienError as error:
            if os.environ.get("MIEN_TEST_MODELS"):
                raise
            pytest.skip(f"the models cannot be had: {error}")
    return folder


@pytest.fixture(scope="session")
def _fetched_models(tmp_path_factory):
    return _fetched("en_US-ljspeech-medium", tmp_path_factory)


@pytest.fixture
def with_kokoro(tmp_path_factory, library, monkeypatch):
    monkeypatch.setenv("MIEN_MODELS", _fetched("kokoro", tmp_path_factory, "alone"))


@pytest.fixture
def with_models(_fetched_models, library, monkeypatch):
    monkeypatch.setenv("MIEN_MODELS", _fetched_models)
