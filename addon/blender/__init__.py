"""Reads and changes Blender's data. The layers below this one never import bpy."""
