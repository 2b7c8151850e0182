"""Draws the shipped expressions on the built-in head: `python -m tools.thumbnails DIR`."""

import sys
from pathlib import Path

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import shutdown
from addon.blender.common.access import current_scene
from addon.blender.io import open_save
from addon.blender.render import thumbnails
from addon.model.emotions import FACES

if __name__ == "__main__":
    open_save.new_scene()
    character = Character.from_object(api.add_head(["facs"]), current_scene())
    poses = {Path(sys.argv[1], f"{name}.png"): pose for name, pose in FACES.items()}
    thumbnails.draw(current_scene(), character, poses, print)
    shutdown.leave(0)
