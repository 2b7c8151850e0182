"""The interface for rigging and for adopting a character's own keys."""
