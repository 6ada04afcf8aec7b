"""Models that learn the next values from a window of the last ones."""
