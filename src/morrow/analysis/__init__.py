"""The statistics behind `explore` and the diagnostics of a model."""
