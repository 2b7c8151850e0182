"""How a character moves: timelines sampled into clips, and the mixer."""
