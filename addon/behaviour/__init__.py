"""Turns timelines into clips: mood, personality, idle motion, lip sync and the mixer."""
