"""Renders the SVG icon in the raster formats that Windows and macOS packages require."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QImage, QImageReader, QPainter

from foreword_desktop.services.theme import THEMES
from foreword_resources import ICON_PATH

_PANEL_SIZE = QSize(328, 628)
"""Twice the size in pixels of the installer's side panel, for high-DPI displays."""


def write_icons(*paths: Path) -> None:
    for path in paths:
        _save_image(_render_icon(256), path)


def write_installer_panel(path: Path) -> None:
    panel = QImage(_PANEL_SIZE, QImage.Format.Format_RGB32)
    size_pixels = _PANEL_SIZE.width() // 2
    panel.fill(QColor(THEMES["light"].highlight_color))
    with QPainter(panel) as painter:
        painter.drawImage(size_pixels // 2, size_pixels // 2, _render_icon(size_pixels))
    _save_image(panel, path)


def _render_icon(size_pixels: int) -> QImage:
    reader = QImageReader(str(ICON_PATH))
    reader.setScaledSize(QSize(size_pixels, size_pixels))
    return reader.read()


def _save_image(image: QImage, path: Path) -> None:
    if not image.save(str(path)):
        raise SystemExit(f"QImage.save failed for {path}.")
