"""Gradient-boosted trees: compiled inference, and training behind the `train` extra."""
