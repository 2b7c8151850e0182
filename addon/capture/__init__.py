"""Follows a face in a video or a camera, and turns its motion into channels."""
