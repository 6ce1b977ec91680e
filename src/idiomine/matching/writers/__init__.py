"""Output formats of `tag`."""
