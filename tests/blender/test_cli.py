import csv
import os
import subprocess
import sys

import bpy
import pytest
from PIL import Image

from addon import api
from addon.maths import lengths
from addon.resources import ROOT, VERSION

from .outside_reader import targets
from .probes import WINK, at_frame


@pytest.fixture
def mien(tmp_path):
    def run(*arguments, **environment):
        command = [sys.executable, "-m", "addon", *map(str, arguments)]
        env = {**os.environ, "PYTHONPATH": str(ROOT), **environment}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_rig_then_bake_a_real_head(mien, shared, tmp_path):
    ict = shared / "heads" / "ict_facekit"
    rigged = mien(
        "rig",
        ict / "generic_neutral_mesh.obj",
        "--landmarks",
        ict / "landmarks68.json",
        "-o",
        "rig.blend",
    )
    assert (rigged.returncode, rigged.stdout) == (0, "wrote rig.blend\n")
    assert "100%" in rigged.stderr
    assert "warning" not in rigged.stderr
    baked = mien(
        "bake", WINK, "--head", "rig.blend", "--fps", "29.97", "-o", "new/a.blend", "-o", "a.GLB"
    )
    assert baked.returncode == 0, baked.stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "a.GLB",
        "a.blend",
        "new",
        "rig.blend",
    ]
    api.open_head(tmp_path / "new" / "a.blend")
    face, scene = bpy.data.objects["generic_neutral_mesh"], bpy.context.scene
    assert scene.render.fps / scene.render.fps_base == pytest.approx(29.97)
    assert scene.frame_end == 91
    assert lengths(at_frame(face, 91) - at_frame(face, 1)).max() > 3


def test_csv_has_time_then_each_channel_in_use(mien, tmp_path):
    assert mien("bake", WINK, "-o", "a.csv", "--fps", 10).returncode == 0
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert next(iter(rows[0])) == "time"
    assert "AU45_R" not in rows[0]
    assert len(rows) == 31
    assert [float(rows[15][name]) for name in ("time", "head_yaw", "AU45_L")] == [1.5, 10, 0]


@pytest.mark.skipif(
    sys.platform != "linux", reason="hides GL and Vulkan in a way that only Linux has"
)
def test_without_gl_cycles_renders(mien, saved_heads, tmp_path):
    (tmp_path / "a.fml").write_text("<expr type='joy' duration='0'/>")
    head, drivers = saved_heads("built-in"), ("__EGL_VENDOR_LIBRARY_FILENAMES", "VK_ICD_FILENAMES")
    no_gl = dict.fromkeys(drivers, str(tmp_path / "none"))
    done = mien("bake", "a.fml", "--head", head, "-o", "a.png", "--size", 48, DISPLAY="", **no_gl)
    assert done.returncode == 0
    assert "Cycles is rendering instead" in done.stderr
    red, _, blue = Image.open(tmp_path / "a.png").convert("RGB").getpixel((17, 27))
    assert red > blue + 20


def test_check_summarises_and_warns(mien, tmp_path):
    (tmp_path / "a.fml").write_text(
        "<expr type='joy' value='.5' duration='0'/>\n<hdmv yaw='3' duration='2s'/>"
    )
    done = mien("check", "a.fml")
    assert done.returncode == 0
    assert done.stdout.startswith("a.fml: 2 s")
    assert done.stderr.startswith("mien: warning: a.fml:1: value=")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bake bad.fml -o out.mp4", "bad.fml:2: unknown expression"),
        ("bake gone.fml -o out.mp4", "gone.fml: no such file"),
        ("bake good.fml -o out.csv -o out.avi", "out.avi: this command writes"),
        ("bake good.fml -o out.csv --fps 0", "frame rate"),
        ("bake good.fml -o good.fml/out.csv", "cannot be written"),
        ("bake good.fml -o out.glb --head cube.obj", "cube.obj: no face could be found"),
        ("rig empty.obj -o out.blend", "empty.obj: there is no mesh"),
        ("rig broken.glb -o out.blend", "broken.glb: cannot be read"),
        ("rig broken.blend -o out.blend", "broken.blend: cannot be read"),
        ("rig broken.blend -o broken.blend", "also an input"),
        ("rig cube.obj -o out.blend --landmarks 68.json", "68.json: landmark"),
        ("rig -o out.blend --sets fcs", "did you mean 'facs'"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_output(mien, tmp_path, arguments, message):
    files = {
        "good.fml": "<expr type='joy'/>",
        "bad.fml": "\n<expr type='jyo'/>",
        "empty.obj": "# nothing",
        "cube.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
        "broken.glb": "glTF",
        "broken.blend": "BLEND",
        "68.json": str(list(range(68))),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = mien(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_an_fbx_whose_body_moves_comes_out_with_its_whole_rig(mien, bare_face, tmp_path):
    bpy.ops.object.armature_add(location=(0, 0, 0.1))
    bare_face.parent = body = bpy.context.object
    bare_face.modifiers.new("Body", "ARMATURE").object = body
    bare_face.vertex_groups.new(name="Bone").add(range(len(bare_face.data.vertices)), 1, "ADD")
    body.pose.bones[0].keyframe_insert("location", frame=1)
    bpy.ops.export_scene.fbx(
        filepath=str(tmp_path / "a.fbx"), path_mode="COPY", embed_textures=True
    )
    assert mien("rig", "a.fbx", "--sets", "visemes", "-o", "a.glb").returncode == 0
    assert len(targets(tmp_path / "a.glb")) == 14


def test_version(mien):
    assert mien("--version").stdout == f"mien {VERSION}\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((WINK, "--language", "englsh", "-o", "a.csv"), "unknown language 'englsh'"),
        ((WINK, "-o", "n" * 300 + ".csv"), "too long"),
        ((WINK, "-o", "n" * 300 + "/a.csv"), "too long"),
        (("n" * 300 + ".fml", "-o", "a.csv"), "too long"),
        ((WINK, "--character", "n" * 300, "-o", "a.csv"), "nnn"),
    ],
)
def test_a_bad_name_gives_one_message(mien, tmp_path, arguments, words):
    done = mien("bake", *arguments)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert words in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.csv", "a.glb", "a.blend", "a.png", "a.mp4"])
def test_a_write_that_fails_midway_gives_one_message_and_keeps_the_old_file(face, tmp_path, name):
    resource = pytest.importorskip("resource")
    api.save_blend(head := tmp_path / "head.blend")
    (tmp_path / "out").mkdir()
    (old := tmp_path / "out" / name).write_text("old")
    (script := tmp_path / "a.fml").write_text("<expr type='joy' duration='0.1s'/>")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "addon", "bake", script, "--head", head, "--size", "48", "-o", old],
        cwd=ROOT, capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
    )  # fmt: skip
    assert done.returncode == 2, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    assert done.stderr.count("mien: error") == 1
    assert list(old.parent.iterdir()) == [old]
    assert old.read_text() == "old"


def test_being_terminated_leaves_nothing_behind(face, tmp_path):
    api.save_blend(head := tmp_path / "head.blend")
    (out := tmp_path / "out").mkdir()
    command = [
        sys.executable,
        "-m",
        "addon",
        "bake",
        WINK,
        "--head",
        head,
        "--size",
        "48",
        "-o",
        out / "a.mp4",
    ]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as running:
        next(line for line in running.stderr if "writing" in line)
        assert list(out.glob(".mien-*"))
        running.terminate()
        assert running.stderr.read().endswith("interrupted\n")
    assert running.returncode == 143
    assert not list(out.iterdir())
