"""The parts of a head: its skin, openings, eyeballs, mouth and loose pieces."""
