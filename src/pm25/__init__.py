"""A reproducible study of PM2.5 forecasting."""
