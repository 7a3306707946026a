"""Experiments beyond the main comparison. Each module reads the params file of its name."""
