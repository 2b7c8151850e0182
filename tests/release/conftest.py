"""Builds each released commit from git, and has it write what a user would have stored."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from importlib import import_module
from pathlib import Path

import pytest

from addon.behaviour import conversation
from addon.behaviour.lip_sync import coarticulation, prosody
from addon.behaviour.lip_sync.utterance import Utterance
from addon.blender.bake import baking
from addon.model.sound import Voice
from addon.resources import BUILT, PRESETS, RIGS, ROOT

from ..blender.conftest import registered  # noqa: F401
from . import plain_lips
from .store_files import UNTHINNED

FIRST, LATEST = RELEASES = ["808693b", "630715f"]

# Some bpy wheels crash or hang as Python exits.
_RUN_AND_LEAVE = """
import os, runpy, sys, traceback
sys.excepthook = lambda *error: (traceback.print_exception(*error), os._exit(1))
del sys.argv[0]
sys.path.append(os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
os._exit(0)
"""


def run_script(name, tree, *arguments, python=sys.executable):
    """Run a script of this folder against the `addon` package in `tree`."""
    done = subprocess.run(
        [python, "-c", _RUN_AND_LEAVE, Path(__file__).with_name(name), *arguments],
        cwd=tree,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory, built_head):
    """The folder of a released commit, with its built-in head."""
    archive = shutil.which("git") and subprocess.run(
        ["git", "archive", request.param], cwd=ROOT, capture_output=True
    )
    if not archive or archive.returncode:
        assert not os.environ.get("CI"), f"CI needs the history back to {request.param}"
        pytest.skip(f"needs git, and a clone that has the commit {request.param}")
    tree = tmp_path_factory.mktemp(request.param)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(tree, filter="data")
    # Recipes may improve. With today's, any difference comes from how stored data is read.
    shutil.copy(PRESETS / "expressions.json", tree / "presets")
    shutil.copy(RIGS / "signatures.json", tree / "rigs")
    if request.param == FIRST:  # Its eyes darted otherwise, so darts are off on both sides.
        with (tree / "addon/behaviour/idle.py").open("a") as source:
            source.write("_SACCADE_DEGREES = 0.0\n")
    with next(tree.glob("addon/behaviour/*/coarticulation.py")).open("a") as source:
        source.write(Path(plain_lips.__file__).read_text())
    # The release builds its own head unless this one came from the very same sources.
    shutil.copytree(BUILT, tree / BUILT.relative_to(ROOT))
    build = "from tools.head.build import ensure_built; ensure_built()"
    subprocess.run([sys.executable, "-c", build], cwd=tree, check=True)
    return tree


def filled(folder, script, tree, *arguments):
    """Have a script fill a folder, on the oldest Blender at hand that has sound."""
    python = os.environ.get("MIEN_RELEASE_PYTHON", sys.executable)
    run_script(script, tree, folder, *arguments, python=python)
    return folder


@pytest.fixture(scope="session")
def stored(release, tmp_path_factory):
    return filled(tmp_path_factory.mktemp("stored"), "store_files.py", release)


@pytest.fixture(scope="session")
def scenes(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    return filled(folder, "store_scenes.py", release, ROOT.parent / "shared")


@pytest.fixture(autouse=True)
def _every_key_kept(monkeypatch):
    for name in ("WEIGHT_TOLERANCE", "ROTATION_TOLERANCE"):
        monkeypatch.setattr(baking, name, UNTHINNED)


@pytest.fixture(autouse=True)
def _lines_acted_as_in_the_releases(monkeypatch):
    """They gave a line no motion but its marks, and spoke it without feeling."""
    monkeypatch.setattr(coarticulation, "mouth", plain_lips.mouth)
    monkeypatch.setattr(Utterance, "add_motion", lambda *_: None)
    monkeypatch.setattr(conversation, "thinking", lambda *_: ())
    monkeypatch.setattr(prosody, "prominence", prosody.energy)
    schedule = import_module("addon.formats.fml.schedule")
    monkeypatch.setattr(schedule, "_feeling_of", lambda move: Voice.feeling)
