"""Integrations with other libraries: a spaCy component and a tokenizer for scikit-learn."""
