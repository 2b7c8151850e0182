"""Turns a shot into keyframes on the controls, and those into plain keys."""
