"""A Word document as styled paragraphs, and a list of what else it holds."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import Part
from docx.oxml.ns import qn
from lxml import etree

from foreword.documents import docx_package
from foreword.documents.docx_losses import FORMATTING_LABEL, find_losses
from foreword.documents.rich_text import MAX_LIST_LEVEL, RichParagraph, TextRun, merge_runs
from foreword.text.markdown_scanner import BULLET, HEADING, NUMBERED, QUOTE, TITLE

XmlElement = etree._Element
CODE_STYLE = "Verbatim Char"

_KEPT_STYLE = re.compile(
    r"|normal|title|heading [1-6]|list (paragraph|bullet|number)( \d)?|quote"
    "|hyperlink|internet link|verbatim char|source text"
)
"""Styles that are written back. Any other is kept only if all of its properties are."""
_KEPT_BULLETS = set("•●○■◦▪o-–\uf0b7\uf0a7")
"""The default bullets of word processors. The last two are in Symbol and Wingdings."""
_LIST_LABELS = "list labels other than bullets and plain numbers"
_QUOTE_STYLES = {"quote", "quotations", "block quotation", "block text", "intense quote"}
_CODE_STYLES = {CODE_STYLE.lower(), "source text"}
_BREAKS = str.maketrans(dict.fromkeys("\r\u2028\u2029\ufdd0\ufdd1", "\n"))
_HAS_CONTENT = etree.XPath(
    "boolean(//w:t | //w:drawing | //w:pict)", namespaces=docx_package.NAMESPACES
)
_FIND_DEFAULTS = etree.XPath(
    "w:docDefaults | w:style[@w:type = 'paragraph'][@w:default = '1']",
    namespaces=docx_package.NAMESPACES,
)
_VALUE, _HYPERLINK = qn("w:val"), qn("w:hyperlink")


class DocxContent(NamedTuple):
    paragraphs: list[RichParagraph]
    """Including empty ones."""
    losses: list[str]
    """What saving it from Foreword would lose."""


def parse_docx(stream: IO[bytes], name: str) -> DocxContent:
    """The words of tables, boxes and notes become paragraphs. Tracked changes are accepted."""
    with docx_package.open_package(stream, name) as (main, roots):
        reader = _Reader(main)
        has_margins = any(_HAS_CONTENT(root) for root in docx_package.get_header_footer_roots(main))
        unkept = ["headers or footers"] * has_margins
        # Reading clears the elements that are deleted or hidden, so this comes first.
        unkept += find_losses(roots[0], reader.find_used_styles(roots[0]))
        paragraphs = [
            reader.read(*each) for root in roots for each in docx_package.iter_paragraphs(root)
        ]
    return DocxContent(paragraphs, list(dict.fromkeys(unkept + sorted(reader.losses))))


class _Reader:
    def __init__(self, main: Part) -> None:
        self.losses: set[str] = set()
        """Labels of what the styles and lists that were read would lose."""
        self._links = {key: link.target_ref for key, link in main.rels.items() if link.is_external}
        self._styles = _index(main, RELATIONSHIP_TYPE.STYLES, "w:style", "w:styleId")
        self._lists = _index(main, RELATIONSHIP_TYPE.NUMBERING, "w:num", "w:numId")
        self._designs = _index(
            main, RELATIONSHIP_TYPE.NUMBERING, "w:abstractNum", "w:abstractNumId"
        )
        self._lineages: dict[str, list[XmlElement]] = {}
        self._counts: dict[XmlElement, dict[int, int]] = {}
        """By level, for each w:abstractNum: lists that share one continue its numbers."""
        self._started_levels: set[tuple[str, int]] = set()
        styles_roots = map(
            docx_package.get_root_element,
            docx_package.get_related_parts(main, (RELATIONSHIP_TYPE.STYLES,)),
        )
        self._defaults = [style for root in styles_roots for style in _FIND_DEFAULTS(root)]

    def find_used_styles(self, root: XmlElement) -> list[XmlElement]:
        keys = {each.get(_VALUE, "") for each in root.iter(qn("w:pStyle"), qn("w:rStyle"))}
        return self._defaults + [style for key in keys for style in self._lineage(key)]

    def read(self, paragraph: XmlElement, runs: list[XmlElement]) -> RichParagraph:
        styles = self._lineage(_value([paragraph], "w:pPr/w:pStyle"))
        kind, level, number = self._kind(paragraph, styles)
        inherited = [] if kind in (TITLE, HEADING, QUOTE) else styles  # their looks are their own
        return RichParagraph(
            merge_runs(self._run(run, inherited) for run in runs), kind, level, number
        )

    def _kind(self, paragraph: XmlElement, styles: list[XmlElement]) -> tuple[str, int, int]:
        names, sources = list(map(_name, styles)), [paragraph, *styles]
        item = self._item(sources)
        outline = _value(sources, "w:pPr/w:outlineLvl")
        levels = [int(name[-1]) for name in names if re.fullmatch("heading [1-9]", name)]
        if "title" in names[:1]:
            return TITLE, 0, 0
        if levels or outline in tuple("012345678"):
            if item:
                self.losses.add(_LIST_LABELS)
            return HEADING, min(levels[0] if levels else int(outline) + 1, 6), 0
        if not item and "list paragraph" in names:
            self.losses.add(FORMATTING_LABEL)
        return item or (QUOTE * bool(_QUOTE_STYLES.intersection(names)), 0, 0)

    def _item(self, sources: list[XmlElement]) -> tuple[str, int, int] | None:
        key = _value(sources, "w:pPr/w:numPr/w:numId")
        if (listing := self._lists.get(key)) is None:
            return None
        level = min(max(int(_value(sources, "w:pPr/w:numPr/w:ilvl") or 0), 0), MAX_LIST_LEVEL)
        design = self._designs.get(_value([listing], "w:abstractNumId"), listing)
        own = listing.findall(f"w:lvlOverride[@w:ilvl='{level}']", docx_package.NAMESPACES)
        path = f".//w:lvl[@w:ilvl='{level}']"
        levels = [
            each for at in (listing, design) for each in at.findall(path, docx_package.NAMESPACES)
        ]
        style = _value(levels, "w:numFmt")
        label = _value(levels, "w:lvlText")
        is_bullet = style == "bullet" and label in _KEPT_BULLETS
        is_plain = is_bullet or (style, label) == ("decimal", f"%{level + 1}.")
        if not is_plain or _value(levels, "w:lvlPicBulletId"):
            self.losses.add(_LIST_LABELS)
        if style == "none":
            return None
        override = _value(own, "w:startOverride")
        counts = {n: count for n, count in self._counts.get(design, {}).items() if n <= level}
        if override and (key, level) not in self._started_levels:
            counts.pop(level, None)
        self._started_levels.add((key, level))
        start = int(override or _value(levels, "w:start") or 1)
        counts[level] = counts.get(level, max(start, 0) - 1) + 1
        self._counts[design] = counts
        if depth := re.fullmatch(r"list \w+ ([2-5])", _name(sources[1]) if sources[1:] else ""):
            shown = level or int(depth[1]) - 1  # Word's own styles for inner lists have one level
        else:
            shown = level
        return (BULLET, shown, 0) if style == "bullet" else (NUMBERED, shown, counts[level])

    def _run(self, run: XmlElement, inherited: list[XmlElement]) -> TextRun:
        styles = self._lineage(_value([run], "w:rPr/w:rStyle"))
        sources, link = [run, *styles, *inherited], next(run.iterancestors(_HYPERLINK), None)
        return TextRun(
            docx_package.get_run_text(run).translate(_BREAKS),
            _value(sources, "w:rPr/w:b") in ("1", "true", "on"),
            _value(sources, "w:rPr/w:i") in ("1", "true", "on"),
            not _CODE_STYLES.isdisjoint(map(_name, styles)),
            "" if link is None else self._address(link),
        )

    def _address(self, link: XmlElement) -> str:
        address, anchor = self._links.get(link.get(qn("r:id"), ""), ""), link.get(qn("w:anchor"))
        return f"{address}#{anchor}" if address and anchor else address

    def _lineage(self, key: str) -> list[XmlElement]:
        """A style, and those that it is based on."""
        if key not in self._lineages:
            found = self._lineages[key] = []
            while (style := self._styles.get(key)) is not None and style not in found:
                found.append(style)
                key = _value([style], "w:basedOn")
            if found and not _KEPT_STYLE.fullmatch(_name(found[0])):
                own_styles = [style for style in found if not style.get(qn("w:default"))]
                if any(map(find_losses, own_styles)):
                    self.losses.add(FORMATTING_LABEL)
            return found
        return self._lineages[key]


def _index(main: Part, relation: str, tag: str, key: str) -> dict[str, XmlElement]:
    roots = map(docx_package.get_root_element, docx_package.get_related_parts(main, (relation,)))
    return {each.get(qn(key), ""): each for root in roots for each in root.iter(qn(tag))}


def _value(sources: list[XmlElement], path: str) -> str:
    """From the first that has it. An element without a value means "on"."""
    found: Iterator[XmlElement | None] = (
        each.find(path, docx_package.NAMESPACES) for each in sources
    )
    return next((each.get(_VALUE, "on") for each in found if each is not None), "")


def _name(style: XmlElement) -> str:
    return _value([style], "w:name").lower()
