"""Builds, adjusts, checks and removes a face rig."""
