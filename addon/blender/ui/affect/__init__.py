"""The interface for personality, mood and emotions."""
