"""The steps that both methods and `ngrams` share: encoding, word normalization, counting and ranking."""

from functools import partial
from itertools import accumulate
from pathlib import Path

from idiomine.corpus.duplicates import find_duplicates, hash_crossing_spans, hash_shard_spans, split_hash_ranges
from idiomine.corpus.duplicates_removal import list_remaining_shards, remove_duplicates
from idiomine.corpus.encoded import DUPLICATES_FILE, VOCABULARY_DIRECTORY, Corpus, DuplicateCounts
from idiomine.corpus.encoder import LocalShard, encode_partition, list_shards
from idiomine.corpus.tagged import (
    TYPES_DIRECTORY,
    TaggedCorpus,
    get_tags_directory,
    save_form_features,
    save_shard_tags,
    save_types,
)
from idiomine.corpus.vocabulary import merge_vocabulary, renumber_shard
from idiomine.corpus.word_types import WordTypes, WordTypeSettings, build_word_types
from idiomine.counting.candidates import rank_candidates, save_candidates
from idiomine.counting.ngrams import Ngrams, count_shard, save_trie
from idiomine.counting.pattern_candidates import save_pattern_candidates, save_verbal_trie_keys
from idiomine.counting.proposal_keys import NODE_SHIFT, NON_VERBAL_DIRECTORY, VERBAL_DIRECTORY
from idiomine.counting.proposal_merging import merge_non_verbal_range, merge_verbal_range
from idiomine.counting.proposals import count_proposals
from idiomine.counting.sorted_counts import merge_key_range, split_key_ranges
from idiomine.execution.executor import Executor, run_task_if_missing
from idiomine.execution.step_cache import StepCache
from idiomine.io.arrays import concatenate_arrays
from idiomine.io.atomic import write_json
from idiomine.io.checksums import compute_checksum
from idiomine.io.run_directory import SCRATCH_DIRECTORY
from idiomine.methods.settings import MiningSettings
from idiomine.readers.blocks import Partition
from idiomine.runs.artifacts import (
    CANDIDATES_DIRECTORY,
    CANDIDATES_STEP,
    CORPUS_STEP,
    NGRAM_COUNTS_DIRECTORY,
    NGRAM_STEP_TEMPLATE,
    PROPOSALS_STEP,
    TAGS_STEP,
    TRIE_DIRECTORY,
    WORD_TYPES_DIRECTORY,
    WORD_TYPES_STEP,
)
from idiomine.runtime.hashing import hash_json


def compute_input_fingerprint(partitions: list[Partition]) -> str:
    return hash_json([partition.fingerprint for partition in partitions])


def encode_corpus(
    cache: StepCache, executor: Executor, partitions: list[Partition], keep_duplicates: bool = True
) -> Corpus:
    def build_step(step_directory: Path) -> None:
        scratch_directory = step_directory / SCRATCH_DIRECTORY
        encode_tasks = {scratch_directory / f"{index:06}": (partition,) for index, partition in enumerate(partitions)}
        sizes = {target: partition.size for target, (partition,) in encode_tasks.items()}
        shards = list_shards(executor.run_tasks("tokenizing", encode_partition, encode_tasks, sizes))
        duplicate_counts: DuplicateCounts = {"documents": 0, "paragraphs": 0, "words": 0}
        if shards and not keep_duplicates:
            shards, duplicate_counts = _deduplicate_shards(executor, shards, scratch_directory)
        run_task_if_missing(write_json, step_directory / DUPLICATES_FILE, duplicate_counts)
        vocabulary_directory = step_directory / VOCABULARY_DIRECTORY
        executor.run_tasks("merging vocabularies", merge_vocabulary, {vocabulary_directory: (shards,)})
        renumber_tasks = {
            Corpus(step_directory).get_shard_directory(index): (shard, vocabulary_directory, index)
            for index, shard in enumerate(shards)
        }
        executor.run_tasks("renumbering tokens", renumber_shard, renumber_tasks)

    settings = {"inputs": compute_input_fingerprint(partitions), "keep_duplicates": keep_duplicates}
    return Corpus(cache.get_or_build(CORPUS_STEP, settings, build_step))


def _deduplicate_shards(
    executor: Executor, shards: list[LocalShard], scratch_directory: Path
) -> tuple[list[LocalShard], DuplicateCounts]:
    shard_starts = list(accumulate((shard.token_count for shard in shards), initial=0))
    hash_tasks = {
        scratch_directory / f"spans-{index}": (shard, shard_starts[index]) for index, shard in enumerate(shards)
    }
    span_directories = executor.run_tasks("hashing paragraphs", hash_shard_spans, hash_tasks)
    run_task_if_missing(hash_crossing_spans, scratch_directory / "crossing-spans", span_directories)
    span_directories.append(scratch_directory / "crossing-spans")
    search_tasks = {
        scratch_directory / f"duplicates-{index}": (span_directories, key_range)
        for index, key_range in enumerate(split_hash_ranges(span_directories))
    }
    duplicate_directories = executor.run_tasks("finding duplicates", find_duplicates, search_tasks)
    removal_tasks = {
        scratch_directory / f"deduplicated-{index}": (shard, shard_starts[index], duplicate_directories)
        for index, shard in enumerate(shards)
    }
    return list_remaining_shards(shards, executor.run_tasks("removing duplicates", remove_duplicates, removal_tasks))


def normalize_words(cache: StepCache, executor: Executor, corpus: Corpus, settings: WordTypeSettings) -> WordTypes:
    def build_step(step_directory: Path) -> None:
        tasks = {step_directory / WORD_TYPES_DIRECTORY: (corpus, settings)}
        executor.run_tasks("normalizing words", build_word_types, tasks)

    step_directory = cache.get_or_build(WORD_TYPES_STEP, {"corpus": corpus.directory, **settings.to_dict()}, build_step)
    return WordTypes(corpus, step_directory / WORD_TYPES_DIRECTORY)


def tag_corpus(
    cache: StepCache, executor: Executor, corpus: Corpus, settings: WordTypeSettings, tagger_path: Path | None
) -> TaggedCorpus:
    """`tagger_path` is the user's tagger, or None for the built-in one."""

    def build_step(step_directory: Path) -> None:
        features_directory = step_directory / SCRATCH_DIRECTORY / "features"
        tagger_arguments = (corpus, settings.lang, tagger_path)
        executor.run_tasks("encoding word forms", save_form_features, {features_directory: tagger_arguments})
        tag_tasks = {
            get_tags_directory(step_directory, shard): (*tagger_arguments, features_directory, shard)
            for shard in corpus.shard_indices
        }
        executor.run_tasks("tagging parts of speech", save_shard_tags, tag_tasks)
        type_task = {step_directory / TYPES_DIRECTORY: (TaggedCorpus(corpus, step_directory), settings, tagger_path)}
        executor.run_tasks("lemmatizing words", save_types, type_task)

    tagger_checksum = compute_checksum(tagger_path) if tagger_path else None
    step_settings = {"corpus": corpus.directory, "tagger": tagger_checksum, **settings.to_dict()}
    return TaggedCorpus(corpus, cache.get_or_build(TAGS_STEP, step_settings, build_step))


def count_ngrams(cache: StepCache, executor: Executor, words: WordTypes, min_count: int, max_length: int) -> Ngrams:
    """Each length is a separate step, so that a larger `max_length` reuses the counts of shorter n-grams."""

    def build_step(shorter_ngrams: Ngrams, length: int, step_directory: Path) -> None:
        scratch_directory = step_directory / SCRATCH_DIRECTORY
        trie_directory = scratch_directory / "trie"
        run_task_if_missing(save_trie, trie_directory, shorter_ngrams)
        frequent_word_count = words.count_frequent_words(min_count)
        count_tasks = {
            scratch_directory / f"shard-{shard}": (words, trie_directory, shard, length, frequent_word_count)
            for shard in words.corpus.shard_indices
        }
        count_directories = executor.run_tasks(f"counting {length}-grams", count_shard, count_tasks)
        merge_tasks = {
            scratch_directory / f"range-{key_range[0]}": (count_directories, key_range, min_count)
            for key_range in split_key_ranges(count_directories)
        }
        range_directories = executor.run_tasks(f"merging {length}-grams", merge_key_range, merge_tasks)
        run_task_if_missing(concatenate_arrays, step_directory / NGRAM_COUNTS_DIRECTORY, range_directories)

    settings = {"words": cache.get_step_of(words.directory), "min_count": min_count}
    ngrams = Ngrams(words)
    for length in range(2, max_length + 1):
        step_name = NGRAM_STEP_TEMPLATE.format(length=length)
        step_directory = cache.get_or_build(step_name, settings, partial(build_step, ngrams, length))
        ngrams = Ngrams(words, (*ngrams.count_directories, step_directory / NGRAM_COUNTS_DIRECTORY))
    return ngrams


def select_candidates(
    cache: StepCache, executor: Executor, ngrams: Ngrams, measure: str, min_count: int, top: int | str
) -> Path:
    """Return the directory that `open_candidates` reads. Its parent is the step's directory."""

    def build_step(step_directory: Path) -> None:
        tasks = {step_directory / CANDIDATES_DIRECTORY: (ngrams, measure, min_count, top)}
        executor.run_tasks("ranking candidates", _save_ranked_candidates, tasks)

    settings = {
        "counts": ngrams.count_directories[-1].parent,
        "measure": measure,
        "min_count": min_count,
        "top": str(top),
    }
    return cache.get_or_build(CANDIDATES_STEP, settings, build_step) / CANDIDATES_DIRECTORY


def propose_patterns(
    cache: StepCache, executor: Executor, tagged: TaggedCorpus, ngrams: Ngrams, min_count: int
) -> Path:
    """Return the step's directory, which has the merged proposals of both kinds and the trie."""

    def build_step(step_directory: Path) -> None:
        scratch_directory = step_directory / SCRATCH_DIRECTORY
        run_task_if_missing(save_trie, scratch_directory / TRIE_DIRECTORY, ngrams)
        count_tasks = {
            scratch_directory / f"shard-{shard}": (tagged, scratch_directory / TRIE_DIRECTORY, shard, ngrams.max_length)
            for shard in tagged.corpus.shard_indices
        }
        shard_directories = executor.run_tasks("proposing patterns", count_proposals, count_tasks)
        for kind, merge_range in (
            (NON_VERBAL_DIRECTORY, merge_non_verbal_range),
            (VERBAL_DIRECTORY, merge_verbal_range),
        ):
            directories = [directory / kind for directory in shard_directories]
            merge_tasks = {
                scratch_directory / f"{kind}-{key_range[0]}": (tagged, directories, key_range, min_count)
                for key_range in split_key_ranges(directories, NODE_SHIFT)
            }
            range_directories = executor.run_tasks(f"merging {kind} patterns", merge_range, merge_tasks)
            run_task_if_missing(concatenate_arrays, step_directory / kind, range_directories)
        run_task_if_missing(save_verbal_trie_keys, scratch_directory / "verbal-keys", step_directory / VERBAL_DIRECTORY)
        run_task_if_missing(save_trie, step_directory / TRIE_DIRECTORY, ngrams, scratch_directory / "verbal-keys")

    settings = {"counts": ngrams.count_directories[-1].parent, "min_count": min_count}
    return cache.get_or_build(PROPOSALS_STEP, settings, build_step)


def select_patterns(
    cache: StepCache,
    executor: Executor,
    tagged: TaggedCorpus,
    ngrams: Ngrams,
    proposals_step: Path,
    settings: MiningSettings,
) -> Path:
    """Return the directory that `open_pattern_candidates` reads. Its parent is the step's directory."""

    def build_step(step_directory: Path) -> None:
        arguments = (tagged, ngrams, proposals_step, settings.measure, settings.min_count, settings.top)
        executor.run_tasks(
            "ranking candidates", save_pattern_candidates, {step_directory / CANDIDATES_DIRECTORY: arguments}
        )

    step_settings = {
        "proposals": proposals_step,
        "measure": settings.measure,
        "min_count": settings.min_count,
        "top": str(settings.top),
    }
    return cache.get_or_build(CANDIDATES_STEP, step_settings, build_step) / CANDIDATES_DIRECTORY


def _save_ranked_candidates(directory: Path, ngrams: Ngrams, measure: str, min_count: int, top: int | str) -> None:
    save_candidates(directory, rank_candidates(ngrams, measure, min_count, top))
