"""The search of input files, which every output format shares."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial

from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.match_options import MatchOptions
from idiomine.matching.matcher import Matcher
from idiomine.matching.preloading import preload_kernels
from idiomine.matching.writers.chunks import Chunk, TaggedChunk, number_blocks, search_chunk
from idiomine.readers.blocks import Block
from idiomine.readers.input_files import InputFile
from idiomine.tagging.languages import MatcherSelector
from idiomine.tagging.streaming import Task, run_tasks
lazy from idiomine.trees.files import CONLLU_BYTES_PER_TEXT_BYTE, read_cupt_blocks, sample_block_text, tag_block

# A renderer is called in any thread. The iterable that it returns is consumed in order, one at a time.
type Renderer[Item] = Callable[[TaggedChunk], Iterable[Item]]


class Tagger:
    """`load_lexicon` returns None if each file's language selects a built-in list."""

    def __init__(
        self,
        files: Sequence[InputFile],
        load_lexicon: Callable[[], Lexicon | None],
        options: MatchOptions,
        overlaps: bool,
    ) -> None:
        self.files = files
        self._load_lexicon = load_lexicon
        self._options = options
        self._overlaps = overlaps

    def search_files[Item](self, render: Renderer[Item], write_items: Callable[[Iterable[Item]], object]) -> None:
        """Search every file as text."""
        self._run_files(render, write_items, partial(self._create_text_tasks, render))

    def search_files_with_conllu(
        self, render: Renderer[bytes], write_items: Callable[[Iterable[bytes]], object]
    ) -> None:
        """Like `search_files`, but a CoNLL-U file keeps its tokens and annotation, and is rendered as .cupt."""

        def create_tasks(file: InputFile) -> Iterator[Task[Iterable[bytes]]]:
            return self._create_conllu_tasks(file) if file.format == "conllu" else self._create_text_tasks(render, file)

        self._run_files(render, write_items, create_tasks)

    @cached_property
    def _selector(self) -> MatcherSelector:
        return MatcherSelector(self._load_lexicon(), self._options)

    def _run_files[Item](
        self,
        render: Renderer[Item],
        write_items: Callable[[Iterable[Item]], object],
        create_tasks: Callable[[InputFile], Iterable[Task[Iterable[Item]]]],
    ) -> None:
        def render_sample(matcher: Matcher, text: bytes) -> None:
            for chunk in number_blocks([Block(text, "")]):
                deque(render(search_chunk(chunk, matcher)), maxlen=0)

        preload_kernels([str(file.path) for file in self.files if file.path], render_sample)
        selector = self._selector
        run_tasks((task for file in self.files for task in create_tasks(file)), write_items)
        selector.log_omitted_messages()

    def _create_text_tasks[Item](self, render: Renderer[Item], file: InputFile) -> Iterator[Task[Iterable[Item]]]:
        def render_chunk(chunk: Chunk, matcher: Matcher) -> Iterable[Item]:
            return render(search_chunk(chunk, matcher, self._overlaps))

        get_matcher = self._selector.open_file(file.name)
        for chunk in number_blocks(file.read_blocks()):
            yield Task(partial(render_chunk, chunk, get_matcher(chunk.block.text)), len(chunk.source_text.text))

    def _create_conllu_tasks(self, file: InputFile) -> Iterator[Task[Iterable[bytes]]]:
        get_matcher = self._selector.open_file(file.name, has_only_samples=True)
        for block in read_cupt_blocks(file):
            render = partial(tag_block, get_matcher(sample_block_text(block)), block, self._overlaps)
            yield Task(render, len(block.text) // CONLLU_BYTES_PER_TEXT_BYTE)
