"""The `tag` and `unjoin` functions, which stream files through a matcher."""
