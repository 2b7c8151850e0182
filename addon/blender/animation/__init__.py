"""Actions and NLA strips: assigning them, and sampling what they play."""
