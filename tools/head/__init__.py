"""Derives the built-in head from MakeHuman's CC0 data. Lengths are in millimetres."""
