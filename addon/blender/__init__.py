"""The only layer that imports bpy."""
