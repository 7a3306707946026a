"""Figures that more than one notebook draws."""
