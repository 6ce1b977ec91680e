"""The corpus as shards of integer tokens, with its vocabulary and word types."""
