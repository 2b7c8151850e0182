"""Finds a character in a scene, and poses it."""
