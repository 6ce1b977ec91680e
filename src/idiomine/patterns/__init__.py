"""Expression patterns, and the definition of an occurrence that mining and matching share."""
