"""Training of the fingerprint segmenters."""
