"""Styled paragraphs as a Word document, with Word's own styles and real lists."""

import io
import re
import zipfile
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, RGBColor
from lxml import etree

from foreword.documents.docx_package import MAX_XML_BYTES, NAMESPACES, get_related_parts
from foreword.documents.docx_reader import CODE_STYLE
from foreword.documents.rich_text import LIST_ITEM_KINDS, MAX_LIST_LEVEL, RichParagraph, TextRun
from foreword.text.markdown_scanner import BULLET, HEADING, NUMBERED, QUOTE, TITLE

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_INDENT_TWIPS = 360
_LINK_STYLE = "Hyperlink"


def serialize_docx(paragraphs: list[RichParagraph], language: str, old: bytes = b"") -> bytes:
    """`language` is such as "en-GB". An `old` version lends its page and its styles."""
    document = _emptied(old) or _blank(language)
    writer = _Writer(document)
    for paragraph in paragraphs:
        writer.add(paragraph)
    body = document.element.body
    body.extend(body.findall(qn("w:sectPr")))  # it must come last
    document.core_properties.modified = datetime.now(UTC)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def can_reuse_styles(old: bytes) -> bool:
    """Return whether `serialize_docx` can keep the page and styles of the document `old`."""
    return _emptied(old) is not None


def _emptied(old: bytes) -> Document | None:
    with suppress(zipfile.BadZipFile, KeyError, ValueError):  # no file, or one in Strict OOXML
        if sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(old)).infolist()) <= MAX_XML_BYTES:
            document = docx.Document(io.BytesIO(old))
            document.element.body.clear_content()
            for key, link in list(document.part.rels.items()):
                if link.reltype == RELATIONSHIP_TYPE.HYPERLINK:
                    del document.part.rels[key]
            if not get_related_parts(document.part, (RELATIONSHIP_TYPE.NUMBERING,)):
                numbering = docx.Document().part.numbering_part
                document.part.relate_to(numbering, RELATIONSHIP_TYPE.NUMBERING)
            return document
    return None


def _blank(language: str) -> Document:
    document = docx.Document()
    about, page, links = document.core_properties, document.sections[0], document.part.package.rels
    about.author, about.comments, about.created = "", "", datetime.now(UTC)
    for key in [key for key, link in links.items() if link.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del links[key]  # a picture of the library's template
    page.left_margin = page.right_margin = Inches(1)
    if language != "en-US":
        page.page_width, page.page_height = Mm(210), Mm(297)
    for default in document.styles.element.iterfind("w:docDefaults//w:lang", NAMESPACES):
        default.set(qn("w:val"), language)
    for mode in document.settings.element.iterfind(".//*[@w:name='compatibilityMode']", NAMESPACES):
        mode.set(qn("w:val"), "15")  # or Word says "Compatibility Mode"
    return document


class _Writer:
    """It makes the elements itself: python-docx searches the whole document for each paragraph."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._numbering = document.part.numbering_part.element
        self._style_ids = {
            (style.name or "").lower(): str(style.style_id) for style in document.styles
        }
        self._designs: dict[str, int] = {}
        self._lists: dict[int, tuple[int, RichParagraph]] = {}
        """For each level that is open, its list and last item."""
        self._last_id = max(
            map(int, self._numbering.xpath("*/@w:numId|*/@w:abstractNumId")), default=0
        )

    def add(self, paragraph: RichParagraph) -> None:
        element = _add(self._document.element.body, "p")
        if paragraph.kind:
            _add(
                properties := _add(element, "pPr"), "pStyle", val=self._style(_style_of(paragraph))
            )
        if paragraph.kind in LIST_ITEM_KINDS:
            _add(numbering := _add(properties, "numPr"), "ilvl", val=paragraph.level)
            _add(numbering, "numId", val=self._list_for(paragraph))
        else:
            self._lists.clear()
        for link, runs in groupby(paragraph.runs, lambda run: run.link_url):
            parent = _add(element, "hyperlink") if link else element
            if link:
                key = self._document.part.relate_to(link, RELATIONSHIP_TYPE.HYPERLINK, True)
                parent.set(qn("r:id"), key)
            for run in runs:
                self._add_run(_add(parent, "r"), run)

    def _add_run(self, element: Any, run: TextRun) -> None:
        properties = _add(element, "rPr")
        if run.is_code or run.link_url:
            _add(properties, "rStyle", val=self._style(CODE_STYLE if run.is_code else _LINK_STYLE))
        for tag in ("b",) * run.is_bold + ("i",) * run.is_italic:
            _add(properties, tag)
        text = _NOT_IN_XML.sub(lambda odd: " " if odd[0].isspace() else "\ufffd", run.text)
        for piece in filter(None, re.split("([\t\n])", text)):
            if tag := {"\t": "tab", "\n": "br"}.get(piece, ""):
                _add(element, tag)
            else:
                (words := _add(element, "t")).text = piece
                words.set(qn("xml:space"), "preserve")

    def _style(self, name: str) -> str:
        if name.lower() not in self._style_ids:
            styles: Any = self._document.styles
            if name in (CODE_STYLE, _LINK_STYLE):
                style = styles.add_style(name, WD_STYLE_TYPE.CHARACTER, name == _LINK_STYLE)
                if name == CODE_STYLE:
                    style.font.name = "Courier New"
                else:
                    style.font.underline, style.font.color.rgb = True, RGBColor(5, 99, 193)
            else:
                style = docx.Document().styles[name]
                styles.element.append(copy := deepcopy(style.element))
                for foreign in copy.xpath("w:link | w:pPr/w:numPr"):
                    foreign.getparent().remove(foreign)
            self._style_ids[name.lower()] = style.style_id
        return self._style_ids[name.lower()]

    def _list_for(self, item: RichParagraph) -> int:
        self._lists = {level: each for level, each in self._lists.items() if level <= item.level}
        key, last = self._lists.get(item.level, (0, RichParagraph([])))
        if last.kind != item.kind or (
            item.kind == NUMBERED and item.item_number != last.item_number + 1
        ):
            design, key = self._design(item.kind), self._new_id()
            _add(listing := _add(self._numbering, "num", numId=key), "abstractNumId", val=design)
            if item.kind == NUMBERED:
                _add(
                    _add(listing, "lvlOverride", ilvl=item.level),
                    "startOverride",
                    val=item.item_number,
                )
        self._lists[item.level] = key, item
        return key

    def _design(self, kind: str) -> int:
        if kind not in self._designs:
            self._designs[kind] = self._new_id()
            design = _add(self._numbering, "abstractNum", abstractNumId=self._designs[kind])
            if (first_list := self._numbering.find(qn("w:num"))) is not None:
                first_list.addprevious(design)
            for depth in range(MAX_LIST_LEVEL + 1):
                _add(level := _add(design, "lvl", ilvl=depth), "start", val=1)
                _add(level, "numFmt", val="bullet" if kind == BULLET else "decimal")
                _add(level, "lvlText", val="•–"[depth % 2] if kind == BULLET else f"%{depth + 1}.")
                left = _INDENT_TWIPS * (depth + 2)
                _add(_add(level, "pPr"), "ind", left=left, hanging=_INDENT_TWIPS)
        return self._designs[kind]

    def _new_id(self) -> int:
        self._last_id += 1
        return self._last_id


def _style_of(paragraph: RichParagraph) -> str:
    if paragraph.kind in LIST_ITEM_KINDS:
        depth = f" {min(paragraph.level + 1, 3)}" * bool(paragraph.level)
        return ("List Bullet" if paragraph.kind == BULLET else "List Number") + depth
    return {TITLE: "Title", HEADING: f"Heading {paragraph.level}", QUOTE: "Quote"}[paragraph.kind]


def _add(parent: Any, tag: str, **attributes: object) -> Any:
    named = {qn(f"w:{name}"): str(value) for name, value in attributes.items()}
    return etree.SubElement(parent, qn(f"w:{tag}"), named)
