import sys
from pathlib import Path

import pytest
from hypothesis import settings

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
    return folder


@pytest.fixture(scope="session")
def shared() -> Path:
    """The sample heads and files, which have licences of their own."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the sample folder ../shared is not beside the checkout")
    return folder
