import os
import platform
import subprocess
import sys
import tomllib
import venv
from pathlib import Path
from zipfile import ZipFile

import bpy
import numpy as np
import pytest

from addon.audio.speech import espeak
from addon.formats import wav
from addon.model.sound import Voice
from addon.resources import ROOT, VERSION
from tools import extension, wheels

from .outside_reader import gltf_json

_PYTHON = f"3.{sys.version_info.minor}"
_INSTALL_AND_USE = """
import os, pathlib, socket, sys, bpy
socket.socket.connect = None  # offline
archive, out, recording = sys.argv[1:]
bpy.ops.wm.read_homefile(use_empty=True)
hooks = lambda: [list(at) for at in bpy.app.handlers if isinstance(at, list)]
before = set(dir(bpy.types)), hooks()
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
print("heavy", [name for name in sys.modules if name.endswith(("mien.maths", "mien.blender.character.character"))])
folder = pathlib.Path(sys.modules["bl_ext.user_default.mien"].__file__).parent
files = lambda: sorted(path for path in folder.rglob("*") if "__pycache__" not in path.parts)
installed = files()
for path in (folder, *installed):
    path.chmod(path.stat().st_mode & ~0o222)
bpy.ops.mien.add_head(sets={"FACS", "VISEMES"})
bpy.data.texts.new("a").from_string("<talk>Bob</talk>")
try:
    bpy.ops.mien.bake(text="a")
except RuntimeError as error:
    print(error)
    bpy.data.texts["a"].from_string("<expr type='joy'/>")
    bpy.ops.mien.bake(text="a")
bpy.ops.mien.export_gltf(filepath=out)
bpy.ops.mien.import_speech(filepath=recording, transcript="A big map")
keys, scene = bpy.context.object.data.shape_keys.key_blocks, bpy.context.scene
frames = range(1, scene.frame_end)
most = lambda name: max(scene.frame_set(frame) or keys[name].value for frame in frames)
print("opens", most("AU26") > 0.1, "closes", most("viseme_PP") > 0.9)
pathlib.Path(out + ".fml").write_bytes("<!-- Привет, как дела? -->".encode("cp1251"))
print("read", sys.modules["bl_ext.user_default.mien.formats.files"].read_text(pathlib.Path(out + ".fml")))
bpy.ops.mien.save_character(name="Jo")
print("own folder unchanged", files() == installed)
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.mien")
owners = (bpy.types.Scene, bpy.types.Object, bpy.types.WindowManager, bpy.types.TimelineMarker)
left = [name for owner in owners for name in owner.bl_rna.properties.keys() if "mien" in name]
left += [name for name in set(dir(bpy.types)) - before[0] if "mien" in name.lower()]
print("left behind", left, [hook for own in hooks() for hook in own if "mien" in hook.__module__], flush=True)
os._exit(0)
"""
_USE_THE_LIBRARIES = """
import importlib, os, sys, bpy
archive, recording, packed = sys.argv[1:]
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
api = importlib.import_module("bl_ext.user_default.mien.api")
api.open_head(packed)
for script in (
    api.say("3本", language="ja"), api.say("Bob", voice="en_US-ljspeech-medium"), api.read(recording)
):
    print("closes", api.perform(script).channels["viseme_PP"].max() > 0.9, flush=True)
print("runtime", "onnxruntime" in sys.modules, flush=True)
os._exit(0)
"""


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    """CI builds them once, for all three Blenders."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("these install the zip for Linux")
    if not (folder := os.environ.get("MIEN_ZIPS")):
        extension.build(
            folder := tmp_path_factory.mktemp("dist"), ["plain", "linux-x64"], [_PYTHON]
        )
    stem = Path(folder, f"mien-{VERSION}")
    return {False: Path(f"{stem}.zip"), True: Path(f"{stem}-linux-x64-python{_PYTHON}.zip")}


@pytest.fixture
def bare_python(tmp_path):
    """One that has only bpy and NumPy, since a library beside them would hide a missing wheel."""
    venv.create(tmp_path / "bare", symlinks=True)
    (packages,) = (tmp_path / "bare").glob("lib/*/site-packages")
    numpy = Path(np.__file__).parent
    blender = next(
        path for path in Path(bpy.__file__).parents if path.parent.name == "site-packages"
    )
    for path in (blender, numpy, *numpy.parent.glob("numpy.libs")):
        (packages / path.name).symlink_to(path)
    return tmp_path / "bare" / "bin" / "python"


@pytest.mark.parametrize("has_wheels", [True, False])
def test_a_zip_installs_offline_works_and_leaves_nothing(
    archives, has_wheels, bare_python, tmp_path
):
    names = ZipFile(archives[has_wheels]).namelist()
    assert not [name for name in names if "pycache" in name or "tests" in name]
    (home := tmp_path / "Zoë's Blender").mkdir()
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(home), "MIEN_LIBRARY": ""}
    wav.write(espeak.speak("A big map", Voice())[0], recording := home / "line.wav")
    files = archives[has_wheels], home / "a.glb", recording
    command = [bare_python, "-I", "-c", _INSTALL_AND_USE, *files]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert "own folder unchanged True" in done.stdout, done.stderr
    assert "left behind [] []" in done.stdout, done.stderr
    (mesh,) = (mesh for mesh in gltf_json(home / "a.glb")["meshes"] if "weights" in mesh)
    assert (
        ("viseme_PP" in mesh["extras"]["targetNames"])
        == has_wheels
        != ("needs eSpeak NG" in done.stdout)
    )
    assert "opens True closes True" in done.stdout
    assert "heavy []" in done.stdout, "enabling must not load the code that does the work"
    assert list(home.rglob("Jo.json"))
    assert "read <!-- Привет, как дела? -->" in done.stdout


def test_the_zips_own_libraries_speak_hear_and_unpack(
    archives, bare_python, shared, with_models, tmp_path
):
    files = (
        archives[True],
        shared / "samples" / "speech" / "arctic_a0009.wav",
        shared / "heads" / "vroid" / "vroid_meshopt.glb",
    )
    done = subprocess.run(
        [bare_python, "-I", "-c", _USE_THE_LIBRARIES, *files],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.stdout.count("closes True") == 3, done.stderr
    assert "runtime True" in done.stdout


def test_the_zip_and_the_wheel_have_one_version():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text())
        for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"] == VERSION


def test_the_wheel_has_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = (path.parent.relative_to(ROOT) for path in (ROOT / "addon").rglob("__init__.py"))
    assert {".".join(("mien", *folder.parts[1:])) for folder in folders} <= set(listed)


def test_a_wheel_that_lacks_a_dependency_on_its_platform_is_found(tmp_path):
    def wheel(name, version, *needs):
        lines = [
            f"Name: {name}",
            f"Version: {version}",
            *(f"Requires-Dist: {own}" for own in needs),
        ]
        with ZipFile(path := tmp_path / f"{name}.whl", "w") as archive:
            archive.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(lines))
        return path

    needs = "numpy", "B_b>=2", "c; sys_platform == 'win32'", "d; extra == 'test'"
    files = wheel("a", "1", *needs), wheel("b-b", "1.5")
    unmet = {
        name: wheels.unmet_requirements(files, wheels.Target(name, "3.11"))
        for name in ("linux-x64", "windows-x64")
    }
    assert unmet == {"linux-x64": ["B_b>=2 for a"], "windows-x64": ["B_b>=2 for a", "c for a"]}
