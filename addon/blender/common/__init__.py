"""Helpers for Blender's own data, which know nothing about characters."""
