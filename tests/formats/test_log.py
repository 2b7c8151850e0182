"""The log says what a file was taken for and why a head was refused, and only when asked."""

import logging
import os
import subprocess
import sys

import pytest

from addon.formats import readers
from addon.resources import ROOT

# This gives the package the name that it has as an extension, and reloads it as Blender can.
AS_EXTENSION = """
import importlib, importlib.util, pathlib, sys, types
name = "bl_ext.user_default.mien"
for parent in ("bl_ext", "bl_ext.user_default"):
    sys.modules[parent] = types.ModuleType(parent)
for _ in range(2):
    spec = importlib.util.spec_from_file_location(name, "addon/__init__.py")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
importlib.import_module(name + ".formats.readers").is_recording(pathlib.Path(sys.argv[1]))
"""
WAYS_IN = {
    "command": ["-m", "addon", "check"],
    "api": ["-c", "import os, sys; from addon import api; api.read(sys.argv[1]); os._exit(0)"],
    "extension": ["-c", AS_EXTENSION],
}


def stderr_of(arguments, verbose):
    environment = os.environ | {"MIEN_VERBOSE": verbose}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("way", WAYS_IN)
def test_the_log_is_shown_only_with_mien_verbose(way, tmp_path):
    (path := tmp_path / "smile.txt").write_text("<expr type='joy'/>")
    assert "taken for" not in stderr_of([*WAYS_IN[way], path], "")
    log = stderr_of([*WAYS_IN[way], path], "1")
    count = log.count(f"formats.readers: {path}: taken for a script, by how it begins")
    assert count == 1 if way == "extension" else count >= 1


def test_a_files_encoding_and_kind_are_logged(tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "addon")
    (path := tmp_path / "take.fap").write_text("not a header", encoding="utf-16")
    readers.is_recording(path)
    assert "taken for utf-16" in caplog.messages[0].lower()
    assert caplog.messages[1] == f"{path}: taken for a FAP stream, by its suffix"


def test_the_search_for_a_face_says_what_each_view_showed(caplog):
    import bpy

    from addon import api
    from addon.blender.io import open_save
    from addon.errors import MienError

    caplog.set_level(logging.DEBUG, "addon.rigging")
    open_save.new_scene()
    bpy.ops.mesh.primitive_uv_sphere_add()
    with pytest.raises(MienError, match="no face"):
        api.rig(bpy.context.object)
    assert caplog.messages[0].startswith("a view of all gives a face that scores 0.")
