"""English analysis: parses, t-trees, composite nodes and slots."""
