"""The interface for posing by hand, and for the library."""
