"""Decodes sound, and keeps a character's lines in the sequencer."""
