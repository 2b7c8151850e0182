"""The interface for baking scripts and imported files."""
