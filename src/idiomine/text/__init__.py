"""The tokenizer, word normalization, lemmatization and function words."""
