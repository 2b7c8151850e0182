"""Draws the shipped expressions on the built-in head: `python -m tools.thumbnails DIR`."""

import sys
from pathlib import Path

import bpy

from addon import api
from addon.blender import documents, shutdown, thumbnails
from addon.blender.character import Character
from addon.face.emotions import FACES

if __name__ == "__main__":
    documents.new_scene()
    character = Character.of(api.add_head(["facs"]), bpy.context.scene)
    poses = {Path(sys.argv[1], f"{name}.png"): pose for name, pose in FACES.items()}
    thumbnails.draw(bpy.context.scene, character, poses, print)
    shutdown.leave(0)
