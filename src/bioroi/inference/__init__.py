"""Run a model: resample, pad, run, map back."""
