"""Labelled folders: images with masks, and images with boxes."""
