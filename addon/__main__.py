"""Runs the command line as `python -m mien`."""

from .cli import run

run()
