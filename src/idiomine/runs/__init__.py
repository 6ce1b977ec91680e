"""Mining a run, and querying or comparing finished runs."""
