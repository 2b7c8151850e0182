"""Turns timed phones into a moving mouth."""
