"""Runs a live performance on a character."""
