"""Runs LibreOffice as an independent implementation that reads and writes DOCX files."""

import shutil
import subprocess

from lxml import etree

HAS_LIBREOFFICE = bool(shutil.which("soffice"))
_TEXT_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_STYLE_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_FO_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"


def convert_with_libreoffice(path, output_format):
    """Convert `path` to `output_format` ("extension[:filter]"), and return the output path."""
    output_directory = path.parent / "office"
    profile_option = f"-env:UserInstallation={(output_directory / 'profile').as_uri()}"
    command = [
        "soffice",
        profile_option,
        "--headless",
        "--convert-to",
        output_format,
        "--outdir",
        output_directory,
        path,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=180)
    return output_directory / f"{path.stem}.{output_format.partition(':')[0]}"


def read_with_libreoffice(path):
    """Return (style name, list depth, text with <b> and <i> tags) for each paragraph in `path`."""
    root = etree.parse(convert_with_libreoffice(path, "fodt"))
    styles = {
        style.get(f"{_STYLE_NAMESPACE}name"): style
        for style in root.iter(f"{_STYLE_NAMESPACE}style")
    }

    def get_style_name(paragraph):
        style = styles[paragraph.get(f"{_TEXT_NAMESPACE}style-name")]
        is_automatic = style.getparent().tag.endswith("automatic-styles")
        name = style.get(
            f"{_STYLE_NAMESPACE}parent-style-name" if is_automatic else f"{_STYLE_NAMESPACE}name"
        )
        return name.replace("_20_", " ")

    def get_tagged_text(element):
        text = (element.text or "") + "".join(
            get_tagged_text(child) + (child.tail or "") for child in element
        )
        if element.tag == f"{_TEXT_NAMESPACE}span":
            properties = styles[element.get(f"{_TEXT_NAMESPACE}style-name")].find(
                f"{_STYLE_NAMESPACE}text-properties"
            )
            for tag, name, value in (("i", "style", "italic"), ("b", "weight", "bold")):
                if (
                    properties is not None
                    and properties.get(f"{_FO_NAMESPACE}font-{name}") == value
                ):
                    text = f"<{tag}>{text}</{tag}>"
        return text

    return [
        (
            get_style_name(paragraph),
            len(list(paragraph.iterancestors(f"{_TEXT_NAMESPACE}list"))),
            get_tagged_text(paragraph),
        )
        for paragraph in root.iter(f"{_TEXT_NAMESPACE}p", f"{_TEXT_NAMESPACE}h")
    ]
