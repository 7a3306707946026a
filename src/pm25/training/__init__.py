"""Fitting: layers, the training loop, tuning and parallel runs."""
