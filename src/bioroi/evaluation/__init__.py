"""Metrics, calibration and tables."""
