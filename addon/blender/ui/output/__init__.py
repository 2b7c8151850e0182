"""The interface for rendering and exporting."""
