"""Training of a part-of-speech tagger and a classifier of occurrences from annotated files."""
