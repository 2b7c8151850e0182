"""What a character does in a scene: its lines, emotions, looks and scripts."""
