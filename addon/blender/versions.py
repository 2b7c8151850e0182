"""Everything that differs between Blender 4.2 and 5.x."""

import bpy
from bpy.types import Material, NodeTree, World


def node_tree(owner: Material | World) -> NodeTree:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree
