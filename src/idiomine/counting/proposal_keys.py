"""The keys under which possible expressions are counted, before they become patterns.

Both kinds have the trie node of a frequent n-gram above bit 32:

    non-verbal    node << 32 | the n-gram's tags, TAG_BITS each, the first lowest
    verbal        (node of the tail + 1) << 32 | verb code << FRAME_BITS | the tail's first tag << 1 | follows an object

A verb code is `verb's word id << VERB_SHIFT | prefix number << PREFIX_SHIFT | REFLEXIVE_BIT | OPEN_DETERMINER_BIT`.
The prefix number is 0, or 1 + the prefix's index in `TaggedCorpus.attached_words`. An empty tail has the node -1.
"""

NON_VERBAL_DIRECTORY, VERBAL_DIRECTORY = "non-verbal", "verbal"  # of the sorted counts of each kind

TAG_BITS = 5
TAG_MASK = (1 << TAG_BITS) - 1
FRAME_BITS = TAG_BITS + 1
NODE_SHIFT = 32

OPEN_DETERMINER_BIT, REFLEXIVE_BIT = 1, 2
PREFIX_SHIFT, VERB_SHIFT = 2, 9
MAX_PREFIX_COUNT = (1 << VERB_SHIFT - PREFIX_SHIFT) - 1
VERB_CODE_BITS = NODE_SHIFT - FRAME_BITS
MAX_VERB_ID = (1 << VERB_CODE_BITS - VERB_SHIFT) - 1

# In the trie, a verbal phrase is its tail followed by the pseudo word `VERB_CODE_FLAG | verb code`.
VERB_CODE_FLAG = 1 << 30
