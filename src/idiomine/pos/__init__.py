"""Parts of speech, and the lemmas that depend on them."""
