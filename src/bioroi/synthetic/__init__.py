"""Generated captures with exact labels, for training, tests and the demo."""
