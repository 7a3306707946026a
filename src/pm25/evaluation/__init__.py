"""Scores from forecast tables. Nothing here knows a model."""
