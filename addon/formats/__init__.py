"""One module for each file format. None of them knows about Blender."""
