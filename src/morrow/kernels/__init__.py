"""Compiled loops. Numba appears only here."""
