import io
import tarfile
import zipfile
from xml.sax.saxutils import escape

import pytest

from idiomine.readers.inputs import PARTITION_BYTES, partition_inputs
from idiomine.readers.source import ReadOptions

DUMP_HEADER = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">
<siteinfo><namespaces><namespace key="0" /><namespace key="1">Eztabaida</namespace>
<namespace key="6">Fitxategi</namespace><namespace key="14">Kategoria</namespace></namespaces></siteinfo>
"""


@pytest.fixture
def block_reader(tmp_path):
    def read_blocks(inputs, partition_bytes=PARTITION_BYTES, **options):
        partitions = partition_inputs(inputs, ReadOptions(**options), tmp_path / ".spool", partition_bytes)
        return [block for partition in partitions for block in partition.read_blocks()]

    return read_blocks


@pytest.fixture
def text_reader(block_reader):
    """Reads a corpus as `extract` prints it, without the final newline."""

    def read_text(inputs, **options):
        blocks = block_reader(inputs, **options)
        return "".join(("\n" if block.continues else "\n\n") + block.text.decode() for block in blocks)[2:]

    return read_text


@pytest.fixture
def file_factory(tmp_path):
    def create_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return create_file


@pytest.fixture(scope="session")
def dump_factory():
    """Builds a dump's XML from each page's wikitext, or from complete <page> elements."""

    def format_page(page_id, wikitext):
        return (
            f"<page><title>Page {page_id}</title><ns>0</ns><id>{page_id}</id><revision>"
            "<timestamp>2020-01-01T00:00:00Z</timestamp><contributor><username>Editor</username></contributor>"
            f'<text xml:space="preserve">{escape(wikitext)}</text></revision></page>'
        )

    def build_dump(*pages):
        elements = (page if page.startswith("<page>") else format_page(index, page) for index, page in enumerate(pages))
        return (DUMP_HEADER + "\n".join(elements) + "\n</mediawiki>\n").encode()

    return build_dump


@pytest.fixture(scope="session")
def archive_factory():
    """Builds the bytes of an archive from its members' names and contents. `mode` is "zip", "tar", "tar:gz" etc."""

    def build_archive(members, mode="zip"):
        buffer = io.BytesIO()
        contents = {name: data.encode() if isinstance(data, str) else data for name, data in members.items()}
        if mode == "zip":
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in contents.items():
                    archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        else:
            with tarfile.open(fileobj=buffer, mode="w:" + mode.partition(":")[2]) as archive:
                for name, content in contents.items():
                    info = tarfile.TarInfo(name)
                    info.size = len(content)
                    archive.addfile(info, io.BytesIO(content))
        return buffer.getvalue()

    return build_archive
