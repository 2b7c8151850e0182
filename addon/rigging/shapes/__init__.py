"""The shapes of a head's keys."""
