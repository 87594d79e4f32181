"""Word documents, through python-docx."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import IO

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.exceptions import OpcError
from docx.opc.package import OpcPackage
from docx.opc.packuri import PackURI
from docx.opc.part import Part, XmlPart
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from lxml import etree

from foreword.errors import SourceError
from foreword.utils.units import format_distinct_size, format_size

MAX_XML_BYTES = 30 * 10**6
"""Unpacked, and without the pictures. A page takes 5 to 30 kB."""

NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "r": "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
    "m": "http://schemas.openxmlformats.org/officeDocument/2006/math",
    "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
}

_LOCKED = b"\xd0\xcf\x11\xe0"
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(wordprocessingml|officeDocument)/")
_TRANSITIONAL = rb"http://schemas.openxmlformats.org/\1/2006/"
_NOTES = (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES)
_MARGINS = (RELATIONSHIP_TYPE.HEADER, RELATIONSHIP_TYPE.FOOTER)
_MARKS = {qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_MARKS |= {qn("w:tab"): "\t", qn("w:ptab"): "\t", qn("w:sym"): " "}
_PARAGRAPH, _RUN, _TEXT = qn("w:p"), qn("w:r"), qn("w:t")
# Deleted, moved away, hidden, or a second copy of a text box for older programs.
_UNSEEN = etree.XPath(
    "//w:del[w:r] | //w:moveFrom[w:r] | //mc:AlternateContent/*[position() > 1]"
    " | //w:r[w:rPr/w:vanish[not(@w:val = '0' or @w:val = 'false')]]",
    namespaces=NAMESPACES,
)


def extract_docx_text(stream: IO[bytes], name: str) -> str:
    """A line for each paragraph, with tracked changes accepted and without comments."""
    with open_package(stream, name) as (main, roots):
        lines = [line for root in roots for line in _lines(root)]
        # Each section may have its own copy of the same header.
        lines += dict.fromkeys(
            line for root in get_header_footer_roots(main) for line in _lines(root)
        )
    return "".join(f"{line}\n" for line in lines if line)


@contextmanager
def open_package(stream: IO[bytes], name: str) -> Iterator[tuple[Part, list[etree._Element]]]:
    """The main part, and the XML of its text and notes. Any damage becomes a SourceError."""
    if stream.read(len(_LOCKED)) == _LOCKED:
        raise SourceError(
            f"{name} is locked with a password, or is in Word’s old format. "
            "Save a copy as .docx without a password, and use that."
        )
    try:
        package = _without_media(stream, name)
        main = OpcPackage.open(package).main_document_part
        if "word" not in main.content_type:
            raise ValueError(main.content_type)
        yield main, [get_root_element(main), *_notes(package, main)]
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
        *(OpcError, etree.LxmlError, KeyError, ValueError, AttributeError),
    ) as error:
        raise SourceError(f"{name} is not a Word document, or is damaged or locked.") from error


def get_header_footer_roots(main: Part) -> list[etree._Element]:
    return list(map(get_root_element, get_related_parts(main, _MARGINS)))


def _without_media(stream: IO[bytes], name: str) -> IO[bytes]:
    """python-docx unpacks every part into memory, and does not know Strict OOXML's names."""
    copy = io.BytesIO()
    with zipfile.ZipFile(stream) as archive, zipfile.ZipFile(copy, "w") as slim:
        members = {member.filename: member for member in archive.infolist()}
        sizes = {n: m.file_size for n, m in members.items() if n.endswith((".xml", ".rels"))}
        if (size := sum(sizes.values())) > MAX_XML_BYTES:
            raise SourceError(
                f"{name} unpacks to {format_distinct_size(size, MAX_XML_BYTES)} of text and "
                f"markup; the limit is {format_size(MAX_XML_BYTES)}."
            )
        for member in members:
            with archive.open(member) as part:
                data = _STRICT.sub(_TRANSITIONAL, part.read(sizes.get(member, 0)))
            if member.endswith(".rels") and data:
                data = _drop_dangling_relationships(data, member, members)
            slim.writestr(member, data)
    return copy


def _drop_dangling_relationships(data: bytes, name: str, members: Container[str]) -> bytes:
    """Return the .rels part `name` without internal targets that are not in `members`.

    Word processors ignore targets such as "NULL" and "#_top", but python-docx raises KeyError.
    """
    root, base_uri = parse_xml(data), posixpath.dirname(posixpath.dirname(f"/{name}"))
    for relationship in root.findall("*"):
        if relationship.get("TargetMode") != "External":
            target = PackURI.from_rel_ref(base_uri, relationship.get("Target", ""))
            if target.membername not in members:
                root.remove(relationship)
    return etree.tostring(root)


def get_related_parts(main: Part, kinds: tuple[str, ...]) -> list[Part]:
    links = (link for link in main.rels.values() if link.reltype in kinds and not link.is_external)
    return list(dict.fromkeys(link.target_part for link in links))


def _notes(package: IO[bytes], main: Part) -> list[etree._Element]:
    """Some programs write notes under the usual names without linking to them."""
    linked = {part.partname.membername for part in get_related_parts(main, _NOTES)}
    with zipfile.ZipFile(package) as archive:
        names = (linked or {"word/footnotes.xml", "word/endnotes.xml"}) & set(archive.namelist())
        return [parse_xml(archive.read(name)) for name in sorted(names)]


def get_root_element(part: Part) -> etree._Element:
    return part.element if isinstance(part, XmlPart) else parse_xml(part.blob)


def iter_paragraphs(root: etree._Element) -> Iterator[tuple[etree._Element, list[etree._Element]]]:
    """Each with its runs. python-docx leaves out insertions, text boxes and content controls."""
    for unseen in _UNSEEN(root):
        unseen.clear()
    for paragraph in root.iter(_PARAGRAPH):
        runs = paragraph.iter(_RUN)
        yield paragraph, [r for r in runs if next(r.iterancestors(_PARAGRAPH)) is paragraph]


def get_run_text(run: etree._Element) -> str:
    return "".join(p.text or "" if p.tag == _TEXT else _MARKS.get(str(p.tag), "") for p in run)


def _lines(root: etree._Element) -> Iterator[str]:
    return (
        "".join(map(get_run_text, runs)).replace("\t", " ") for _, runs in iter_paragraphs(root)
    )
