import io
import zipfile

import pytest


@pytest.fixture
def location_reader(block_reader, file_factory):
    """Writes a file, and returns each of its locations with the text there."""

    def read_locations(name, content, **options):
        located_texts = []
        for block in block_reader(file_factory(name, content), **options):
            offsets, values = block.locations
            for start, end, value in zip(offsets, [*offsets[1:], None], values, strict=True):
                located_texts.append((value, block.text[start:end].decode().strip()))
        return located_texts

    return read_locations


@pytest.fixture(scope="session")
def zip_factory():
    def build_zip(members):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return build_zip
