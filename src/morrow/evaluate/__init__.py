"""Walk-forward validation and its scores."""
