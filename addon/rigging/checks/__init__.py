"""The measurements of Check Rig."""
