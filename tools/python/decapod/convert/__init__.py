"""From a PyTorch module to a checked model file."""
