"""Comparisons, sweeps and scores."""
