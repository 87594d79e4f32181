"""What a Word document would lose if it were rewritten: everything that is not listed as kept."""

from collections.abc import Iterable

from docx.oxml.ns import qn
from lxml import etree

from foreword.documents.docx_package import NAMESPACES

XmlElement = etree._Element
FORMATTING_LABEL = "some formatting, such as colours, fonts or alignment"
OTHER_CONTENT_LABEL = "special characters, bookmarks or other marks"

_MARKERS = "proofErr bookmarkStart bookmarkEnd"
_KEPT_CHILDREN = {
    "body": f"p sectPr {_MARKERS}",
    "p": f"pPr r hyperlink {_MARKERS}",
    "hyperlink": f"r {_MARKERS}",
    "r": "rPr t tab br cr lastRenderedPageBreak",
    "pPr": "pStyle numPr rPr",
    "numPr": "ilvl numId",
    "rPr": "rStyle b bCs i iCs lang noProof",
}
_KEPT_TAGS = {
    qn(f"w:{parent}"): {qn(f"w:{child}") for child in children.split()}
    for parent, children in _KEPT_CHILDREN.items()
}
_NEUTRAL_VALUES = {"0", "false", "off", "none", "nil", "auto", "baseline", "left", "start"}
"""A property with only these values changes nothing, unless it overrides a style."""

_LABELLED_TAGS = {
    "pictures": "w:drawing w:pict w:object",
    "tables": "w:tbl",
    "comments": "w:commentReference w:commentRangeStart w:commentRangeEnd",
    "tracked changes": "w:ins w:del w:moveFrom w:moveTo w:rPrChange w:pPrChange w:sectPrChange",
    "text boxes": "w:txbxContent",
    "footnotes": "w:footnoteReference w:endnoteReference",
    "equations or symbols": "m:oMath m:oMathPara w:sym w:ruby",
    "fields or forms": "w:fldSimple w:fldChar w:instrText w:sdt w:hyperlink",
    "hidden text": "w:vanish",
    "other documents": "w:altChunk w:subDoc",
    "page breaks or columns": "w:br w:pageBreakBefore w:sectPr",
}
"""Only for the notice. An element that is neither kept nor named here gets a general label."""
_LABELS = {qn(tag): label for label, tags in _LABELLED_TAGS.items() for tag in tags.split()}
_PARAGRAPH_PROPERTIES, _RUN_PROPERTIES = qn("w:pPr"), qn("w:rPr")
_PROPERTIES = (_PARAGRAPH_PROPERTIES, _RUN_PROPERTIES)
_HYPERLINK, _BREAK, _BOOKMARK = qn("w:hyperlink"), qn("w:br"), qn("w:bookmarkStart")
_INDENT, _FONTS, _COLOUR = qn("w:ind"), qn("w:rFonts"), qn("w:color")
_VALUE_TAGS = {qn("w:outlineLvl"), qn("w:framePr")}
"""Properties for which 0 does not mean "off"."""
_ALTERNATIVES = f"{{{NAMESPACES['mc']}}}AlternateContent"


def find_losses(root: XmlElement, styles: Iterable[XmlElement] = ()) -> list[str]:
    """Return a label for each kind of element under `root` that is not kept.

    `styles` are those in use, whose properties the text may override.
    """
    styled_tags = {
        child.tag
        for style in styles
        for properties in style.iter(*_PROPERTIES)
        for child in properties
        if not _is_neutral(child)
    }
    labels = set()
    for element in root.iterdescendants(etree.Element):
        parent = element.getparent()
        assert parent is not None
        if parent.tag in _PROPERTIES and _is_neutral(element):
            is_kept = element.tag not in styled_tags
        else:
            is_kept = _is_kept(element, parent)
        if not is_kept:
            labels.add(_get_label(element, parent))
    return [
        label
        for label in (*_LABELLED_TAGS, OTHER_CONTENT_LABEL, FORMATTING_LABEL)
        if label in labels
    ]


def _is_kept(element: XmlElement, parent: XmlElement) -> bool:
    tag = str(element.tag)
    if parent.tag not in _KEPT_TAGS or _is_paragraph_mark(parent):
        return tag not in _LABELS  # an ancestor decides, but the notice names what it holds
    if tag == _HYPERLINK:
        return qn("r:id") in element.attrib and qn("w:tooltip") not in element.attrib
    if tag == _BREAK:
        return element.get(qn("w:type"), "textWrapping") == "textWrapping"
    if tag == _BOOKMARK:  # word processors add hidden ones, such as _GoBack
        return element.get(qn("w:name"), "").startswith("_")
    if tag == _INDENT:  # a list item is indented by its level
        return parent.find(qn("w:numPr")) is not None
    return tag in _KEPT_TAGS[str(parent.tag)]


def _is_paragraph_mark(element: XmlElement) -> bool:
    """Return whether `element` holds the character properties of the invisible paragraph mark."""
    parent = element.getparent()
    return (
        element.tag == _RUN_PROPERTIES
        and parent is not None
        and parent.tag == _PARAGRAPH_PROPERTIES
    )


def _is_neutral(element: XmlElement) -> bool:
    if element.tag == _FONTS:
        return set(element.attrib) <= {qn("w:hint")}
    if element.tag == _COLOUR:
        return element.get(qn("w:val")) in ("auto", "000000")
    if element.tag in _VALUE_TAGS:
        return False
    return bool(element.attrib) and _NEUTRAL_VALUES.issuperset(element.attrib.values())


def _get_label(element: XmlElement, parent: XmlElement) -> str:
    label = _LABELS.get(str(element.tag), "")
    if label == "pictures" or element.tag == _ALTERNATIVES:
        return "pictures" if element.find(".//w:txbxContent", NAMESPACES) is None else "text boxes"
    return label or (FORMATTING_LABEL if parent.tag in _PROPERTIES else OTHER_CONTENT_LABEL)
