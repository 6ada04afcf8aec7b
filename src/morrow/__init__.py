"""A time-series forecasting workbench."""
