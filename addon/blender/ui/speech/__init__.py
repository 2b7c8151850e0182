"""The interface for spoken lines and music."""
