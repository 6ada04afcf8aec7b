"""Models of one series at a time."""
