from tests.lexicon.conftest import file_factory, german_run, marks_path, pattern_run, run_directory, run_factory

__all__ = ["file_factory", "german_run", "marks_path", "pattern_run", "run_directory", "run_factory"]
