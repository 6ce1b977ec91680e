"""Extraction of pages from a PDF file. Every call to PDFium is made under this module's lock."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.readers.documents.pdf_integrity import check_integrity
from idiomine.readers.documents.pdf_lines import LineExtractor
from idiomine.readers.documents.pdf_pages import Page
from idiomine.readers.source import Source

PAGE_BATCH_SIZE = 256  # PDFium caches every object that it parses, so the file is reopened for each batch

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even for different documents
_MAX_STAMP_LENGTH = 300  # in characters
_MIN_IMAGE_COVERAGE = 0.4


def extract_pages(source: Source) -> Iterator[tuple[Page, int]]:
    """Yield each page with the number of pages in the file."""
    check_integrity(source)
    start, page_count = 0, 1
    while start < page_count:
        with _PDFIUM_LOCK, closing(_open_document(source)) as document:
            page_count = len(document)
            indices = range(start, min(start + PAGE_BATCH_SIZE, page_count))
            pages = [_extract_page(document, index, source.name) for index in indices]
        yield from ((page, page_count) for page in pages)
        start += PAGE_BATCH_SIZE


def _open_document(source: Source) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(source.path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise IdiomineError(
                f"{source.name} is encrypted. Open it in a PDF viewer, and save a copy without a password."
            ) from error
        raise CorruptFileError(source.name, "its PDF structure is invalid, or it has no pages") from error


def _extract_page(document: pypdfium2.PdfDocument, index: int, file_name: str) -> Page:
    # The raw handles avoid the cost of pypdfium2's finalizers. PDFium accepts a null handle in all of these calls.
    page_handle = pdfium.FPDF_LoadPage(document, index)
    text_handle = pdfium.FPDFText_LoadPage(page_handle)
    try:
        if not text_handle:
            raise CorruptFileError(file_name, f"page {index + 1} cannot be loaded")
        extractor = LineExtractor(text_handle, pdfium.FPDFPage_GetRotation(page_handle))
        page = Page(index + 1, pdfium.FPDF_GetPageWidthF(page_handle), extractor.extract_lines())
        page.is_unmapped = extractor.is_unmapped
        if extractor.character_count <= _MAX_STAMP_LENGTH and pdfium.FPDFPage_CountObjects(page_handle):
            page_area = page.width * pdfium.FPDF_GetPageHeightF(page_handle)
            page.has_graphics = True
            page.is_image = _measure_image_area(page_handle) > _MIN_IMAGE_COVERAGE * page_area
        return page
    finally:
        pdfium.FPDFText_ClosePage(text_handle)
        pdfium.FPDF_ClosePage(page_handle)


def _measure_image_area(page_handle: pdfium.FPDF_PAGE) -> float:
    """Return the total area of the page's objects that are images or contain one."""
    area = 0.0
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for index in range(pdfium.FPDFPage_CountObjects(page_handle)):
        page_object = pdfium.FPDFPage_GetObject(page_handle, index)
        if _contains_image(page_object) and pdfium.FPDFPageObj_GetBounds(page_object, left, bottom, right, top):
            area += (right.value - left.value) * (top.value - bottom.value)
    return area


def _contains_image(page_object: pdfium.FPDF_PAGEOBJECT) -> bool:
    if (object_type := pdfium.FPDFPageObj_GetType(page_object)) != pdfium.FPDF_PAGEOBJ_FORM:
        return bool(object_type == pdfium.FPDF_PAGEOBJ_IMAGE)
    indices = range(pdfium.FPDFFormObj_CountObjects(page_object))
    return any(_contains_image(pdfium.FPDFFormObj_GetObject(page_object, index)) for index in indices)
