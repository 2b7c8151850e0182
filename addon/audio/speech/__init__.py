"""Finds the phones in a recording, or makes speech from text."""
