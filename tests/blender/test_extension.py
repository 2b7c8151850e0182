import os
import subprocess
import sys
import tomllib
from zipfile import ZipFile

from addon.resources import ROOT
from tools import extension

from .probes import WINK

_INSTALL_AND_USE = """
import sys, bpy
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
bpy.ops.mien.add_head(sets={"FACS"})
bpy.ops.mien.import_fml(filepath=sys.argv[2])
bpy.context.scene.frame_set(12)
print("wink", bpy.context.object.data.shape_keys.key_blocks["AU45_L"].value)
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.mien")
print("left behind", hasattr(bpy.types.Scene, "mien"), flush=True)
"""


def test_the_zip_validates_installs_and_runs(tmp_path):
    archive = extension.build(tmp_path)
    assert not [
        name for name in ZipFile(archive).namelist() if "pycache" in name or "tests" in name
    ]
    home = tmp_path / "Zoë's Blender"
    home.mkdir()
    done = subprocess.run(
        [sys.executable, "-I", "-c", _INSTALL_AND_USE, archive, WINK],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(home)},
        capture_output=True,
        text=True,
    )
    assert "wink 1.0" in done.stdout and "left behind False" in done.stdout, done.stderr


def test_the_zip_and_the_wheel_have_one_version():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text())
        for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
