"""Fits and judges the probe that finds faces."""
