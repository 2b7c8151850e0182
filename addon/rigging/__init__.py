"""Turns a mesh and its landmarks into shape keys, with NumPy and mathutils."""
