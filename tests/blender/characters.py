"""One character of each kind, made as the sidebar's buttons make it."""

import bpy

from addon import api
from addon.blender.character.character import Character
from addon.blender.io import open_save

from .probes import select


def _built_in(shared, folder):
    bpy.ops.mien.add_head()


def _adopted(shared, folder):
    api.open_head(shared() / "heads/rocketbox/rocketbox_f02.fbx")
    select(Character.require(bpy.context.scene).face)
    bpy.ops.mien.adopt()
    bpy.ops.mien.add_controls()


def _vrm(shared, folder):
    bpy.ops.mien.import_vrm(filepath=str(shared() / "heads/godette/godette.vrm"))
    bpy.ops.mien.add_controls()


def _rigged_vrm(shared, folder):
    bpy.ops.mien.import_vrm(filepath=str(shared() / "heads/crimsom/Crimsom.vrm"))
    bpy.ops.mien.rig()


def _portrait(shared, folder):
    bpy.ops.mien.add_portrait(filepath=str(shared() / "samples/portraits/grace_hopper.jpg"))


def _with_clips(shared, folder):
    api.open_head(shared() / "heads/kaykit_rogue/kaykit_rogue.glb")
    for action in [*bpy.data.actions]:  # Three of its 76 are enough, and far quicker.
        if not action.name.startswith(("Walking_A", "Cheer", "1H_Melee_Attack_Chop")):
            bpy.data.actions.remove(action)
    for animation in filter(None, (obj.animation_data for obj in bpy.data.objects)):
        for track in [track for track in animation.nla_tracks if not track.strips[0].action]:
            animation.nla_tracks.remove(track)
    bpy.ops.mien.rig()


def save_library(path):
    """Move the scene's objects to a collection called Hero, and save a copy to link from."""
    bpy.context.scene.collection.children.link(hero := bpy.data.collections.new("Hero"))
    for obj in [*bpy.context.scene.objects]:
        obj.users_collection[0].objects.unlink(obj)
        hero.objects.link(obj)
    api.save_blend(path)


def link_hero(library):
    bpy.ops.wm.link(directory=str(library / "Collection"), filename="Hero")
    bpy.ops.object.make_override_library()


def _linked(shared, folder):
    bpy.ops.mien.add_head()
    save_library(library := folder / "library.blend")
    open_save.new_scene()
    link_hero(library)


MAKERS = {
    "built-in": _built_in,
    "adopted": _adopted,
    "vrm": _vrm,
    "rigged vrm": _rigged_vrm,
    "portrait": _portrait,
    "with clips": _with_clips,
    "linked": _linked,
}


def make(kind, shared, folder):
    """Start a new scene with such a character. `shared` is called if it needs a sample."""
    open_save.new_scene()
    MAKERS[kind](shared, folder)
    bpy.context.view_layer.update()
    select(Character.require(bpy.context.scene).face)
