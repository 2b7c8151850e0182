"""The custom properties that Mien keeps in a .blend file, and their migrations."""
