"""Word vectors: CBOW training, similarity and the word2vec file format."""
