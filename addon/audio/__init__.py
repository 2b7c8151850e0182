"""Analyses speech and music, and speaks text."""
