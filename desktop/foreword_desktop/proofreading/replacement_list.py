"""List of a finding's replacements. Each row has a speak icon, a key, a word and a definition."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QIcon, QMouseEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from foreword_desktop.proofreading.replacement_options import FindingOptions
from foreword_desktop.services.theme import Theme
from foreword_resources import ICON_PATH

_SPEAK_COLUMN = 0
_KEY_COLUMN = 1
_WORD_COLUMN = 2
_DEFINITION_COLUMN = 3
_MAX_VISIBLE_ROWS = 5
_MIN_VISIBLE_ROWS = 2
_MAX_WINDOW_HEIGHT_FRACTION = 0.25
_DEFINITION_FONT_SCALE = 0.62


class ReplacementList(QTreeWidget):
    row_activated = Signal(int)
    speech_requested = Signal(int)
    row_highlighted = Signal(int)
    """Emitted with the row index when the pointer or an arrow key selects a row."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Fixes")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setColumnCount(4)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._word_font = self.font()
        self._muted_color = QColor()
        self._row_height = 0
        self._definition_font = self.font()
        self.itemClicked.connect(self._handle_item_click)
        self.itemEntered.connect(self._handle_item_hover)

    @property
    def current_row(self) -> int:
        return self.currentIndex().row()

    def apply_style(self, font: QFont, theme: Theme) -> None:
        self._word_font = QFont(font)
        self._muted_color = QColor(theme.muted_color)
        self._word_font.setWeight(QFont.Weight.DemiBold)
        self._definition_font = QFont(font)
        min_point_size = 1.15 * self.font().pointSizeF()
        self._definition_font.setPointSizeF(
            max(font.pointSizeF() * _DEFINITION_FONT_SCALE, min_point_size)
        )
        font_height = QFontMetrics(self._word_font).height()
        self._row_height = round(1.3 * font_height)
        self.setIconSize(QSize(font_height, font_height) * 0.8)
        self.setStyleSheet(
            f"QTreeView {{ border: 1px solid {theme.separator_color}; "
            "border-radius: 6px; outline: 0; }"
            f"QTreeView::item:selected {{ background: {theme.highlight_color}; "
            f"color: {theme.text_color}; }}"
        )
        self.updateGeometry()

    def show_options(self, options: FindingOptions | None) -> None:
        self.clear()
        speaker_icon = QIcon(str(ICON_PATH.with_name("speaker.svg")))
        for row, option in enumerate(options.rows if options else ()):
            key_label = str(row + 1) if options and row < len(options.replacements) else "Keep"
            item = QTreeWidgetItem(self, ["", key_label, option.text, option.definition])
            item.setFont(_DEFINITION_COLUMN, self._definition_font)
            item.setIcon(_SPEAK_COLUMN, speaker_icon)
            item.setToolTip(_SPEAK_COLUMN, "Say it")
            item.setFont(_WORD_COLUMN, self._word_font)
            item.setForeground(_KEY_COLUMN, self._muted_color)
            item.setSizeHint(_SPEAK_COLUMN, QSize(self._row_height + 8, self._row_height))
            for column, accessible_text in (
                (_SPEAK_COLUMN, f"Say {option.text}"),
                (_WORD_COLUMN, f"{key_label}, {option.speech_text}"),
            ):
                item.setData(column, Qt.ItemDataRole.AccessibleTextRole, accessible_text)
        self.setCurrentIndex(self.model().index(0, _WORD_COLUMN))

    def sizeHint(self) -> QSize:
        """Return a height independent of the row count, so that the editor is not resized."""
        max_height = _MAX_WINDOW_HEIGHT_FRACTION * self.window().height()
        row_capacity = int(max_height / max(self._row_height, 1))
        row_count = min(max(row_capacity, _MIN_VISIBLE_ROWS), _MAX_VISIBLE_ROWS)
        return QSize(0, row_count * self._row_height + 2 * self.frameWidth())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self._row_height)

    def move_selection(self, row_offset: int) -> None:
        row = min(max(self.current_row + row_offset, 0), self.topLevelItemCount() - 1)
        self.setCurrentIndex(self.model().index(row, _WORD_COLUMN))
        self.row_highlighted.emit(self.current_row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the event. The second click would apply a replacement to the next finding."""

    def _handle_item_click(self, item: QTreeWidgetItem, column: int) -> None:
        signal = self.speech_requested if column == _SPEAK_COLUMN else self.row_activated
        signal.emit(self.indexOfTopLevelItem(item))

    def _handle_item_hover(self, item: QTreeWidgetItem, _column: int) -> None:
        if item is not self.currentItem():
            self.setCurrentItem(item, _WORD_COLUMN)
            self.row_highlighted.emit(self.current_row)
