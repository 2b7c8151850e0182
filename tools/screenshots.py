"""Regenerates the manual's pictures: `python -m tools.screenshots BLENDER ZIP`, under xvfb-run."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageGrab

from addon import api
from addon.blender.common import shutdown
from addon.blender.common.access import current_scene
from addon.blender.io import open_save
from addon.model import sheet_poses
from addon.resources import PRESETS, ROOT

_DOCS = ROOT / "docs"


def windows(blender: str, archive: str) -> None:
    window = ["--factory-startup", "--enable-event-simulate", "-p", "0", "0", "1600", "1200"]
    command = [blender, *window, "--python", str(ROOT / "tools" / "walkthrough.py"), "--", archive]
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "BLENDER_USER_RESOURCES": home}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as walk:
            for line in walk.stdout or ():
                if line.startswith("screenshot "):
                    picture = ImageGrab.grab().crop((0, 28, 1324, 1176)).convert("RGB")
                    picture.resize((993, 861)).save(_DOCS / f"{line.split()[1]}.jpg", quality=85)


def faces() -> None:
    open_save.new_scene()
    api.add_head()
    with tempfile.TemporaryDirectory() as folder:
        api.contact_sheet(
            sheet := Path(folder, "a.png"), poses=sheet_poses.emotion_poses(), size=200
        )
        Image.open(sheet).convert("RGB").save(_DOCS / "emotions.jpg", quality=82)
        api.bake(api.read(PRESETS / "scripts" / "demo.fml"))
    animation("acting.webp")
    api.open_head(ROOT.parent / "shared" / "samples" / "portraits" / "mona_lisa.jpg")
    api.rig()
    api.bake(api.read(PRESETS / "scripts" / "demo.fml"))
    animation("portrait.webp")


def animation(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        frames = range(1, current_scene().frame_end, 2)
        api.render_frames(Path(folder, "###.png"), frames=frames, size=240)
        first, *rest = map(Image.open, sorted(Path(folder).glob("*.png")))
        first.save(_DOCS / name, save_all=True, append_images=rest, duration=83, loop=0, quality=70)


if __name__ == "__main__":
    windows(*sys.argv[1:3])
    faces()
    shutdown.leave(0)
