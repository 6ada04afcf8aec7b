"""Running a model over a panel, chunk by chunk."""
