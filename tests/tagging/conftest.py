from tests.lexicon.conftest import file_factory, marks_path, run_directory, run_factory

__all__ = ["file_factory", "marks_path", "run_directory", "run_factory"]
