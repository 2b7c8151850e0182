"""The interface for the control rig, hand keys and sculpting."""
