"""Channels, poses and clips: the currency that every other layer deals in."""
