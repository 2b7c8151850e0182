"""The interface for live performance."""
