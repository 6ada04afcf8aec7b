"""Transforms that are learned on training data and undo themselves."""
