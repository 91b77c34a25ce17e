"""Training: the papers' losses and settings on the upstream trainers."""
