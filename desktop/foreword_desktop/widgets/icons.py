"""Loads the bundled SVG icons in a theme's colors, and creates pixmaps for drawing."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImageReader, QPainter, QPixmap

import foreword_resources
from foreword_desktop.services.theme import Theme

_SVG_SOURCE_COLOR = b"#7d828a"
"""Color in the SVG files: a gray visible on any theme, as the style sheet cannot recolor icons."""


def create_themed_icon(name: str, theme: Theme, size_pixels: int) -> QIcon:
    """Return the icon `name` as a square of `size_pixels` device pixels, colored by `theme`."""
    svg_source = (foreword_resources.ICON_PATH.parent / f"{name}.svg").read_bytes()
    icon = QIcon()
    for color, mode, state in (
        (theme.muted_color, QIcon.Mode.Normal, QIcon.State.Off),
        (theme.accent_color, QIcon.Mode.Normal, QIcon.State.On),
    ):
        svg_buffer = QBuffer()
        svg_buffer.setData(QByteArray(svg_source.replace(_SVG_SOURCE_COLOR, color.encode())))
        reader = QImageReader(svg_buffer, b"svg")
        reader.setScaledSize(QSize(size_pixels, size_pixels))
        icon.addPixmap(QPixmap.fromImage(reader.read()), mode, state)
    return icon


def create_pixmap(size: QSize, pixel_ratio: float, background: str = "") -> QPixmap:
    """Return a pixmap of logical `size`, filled with `background` or else transparent."""
    # One extra pixel ensures that rounding at a fractional `pixel_ratio` leaves no gap at the edge.
    pixmap = QPixmap(size * pixel_ratio + QSize(1, 1))
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(QColor(background) if background else Qt.GlobalColor.transparent)
    return pixmap


@contextmanager
def open_painter(pixmap: QPixmap) -> Iterator[QPainter]:
    """Yield an antialiasing painter for `pixmap`."""
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        yield painter
