"""`python -m mien`."""

from .cli import run

run()
