"""Many files, on one machine or a cluster."""
