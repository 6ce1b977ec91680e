"""The names of the fast method's steps, directories and arrays. All are part of the file format."""

VECTORS_STEP = "vectors"
VECTORS_DIRECTORY = "vectors"
SIMILARITY_ARRAY = "similarity"
WIDE_CONTEXT_ARRAY = "topic"
RIGHT_CONTEXT_ARRAY = "sequel"

NEIGHBORS_DIRECTORY = "neighbours"
NEIGHBORS_ARRAY = "neighbours"

PROFILES_DIRECTORY = "profiles"
MEAN_CONTEXTS_ARRAY = "means"
WORD_EMBEDDINGS_ARRAY = "meanings"

LEXICON_STEP = "list"
LEXICON_DIRECTORY = "list"
WEIGHTS_KEY = "weights"  # in the step's manifest
OFFSETS_KEY = "unithood_offsets"  # likewise
PATTERN_WORDS_ARRAY, PATTERN_TAGS_ARRAY = "words", "tags"
UNITHOOD_FILE = "unithood.npz"
PHRASE_EMBEDDINGS_ARRAY = "vectors"

# In scratch directories, from which an interrupted step resumes.
SAMPLE_ARRAY = "sample"
CHUNK_TABLE_FILE = "rows.arrow"
