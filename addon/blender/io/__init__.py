"""Opens heads, and exports characters and their animation."""
