"""Find a checkpoint, load it, and trace it to ONNX."""
