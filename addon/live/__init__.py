"""Performing a face live: gamepad, data glove and network, and recording the result."""
