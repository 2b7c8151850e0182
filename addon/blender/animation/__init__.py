"""Performs scripts on a character, bakes the result, and samples it back."""
