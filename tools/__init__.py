"""Development tools. Run them from the checkout: `python -m tools.NAME`."""
