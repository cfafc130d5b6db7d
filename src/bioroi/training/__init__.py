"""Networks, augmentation, loops and export to ONNX. Needs the `train` extra."""
