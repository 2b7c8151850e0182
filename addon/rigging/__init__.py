"""From a mesh and its landmarks to shape keys, in NumPy and mathutils."""
