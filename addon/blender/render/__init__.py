"""Renders videos, frames, contact sheets and thumbnails."""
