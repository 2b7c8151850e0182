"""Turns a picture of a face into a mesh that can be rigged like any other head."""
