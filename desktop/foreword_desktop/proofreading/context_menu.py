"""Context menu items for a finding's replacements."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QMenu

from foreword_desktop.proofreading.replacement_options import FindingOptions, ReplacementOption
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.widgets.dialogs import escape_mnemonics


class ReplacementMenuItems(QObject):
    """Inserts a finding's replacements and actions at the top of `menu`."""

    replacement_selected = Signal(str)
    ignore_requested = Signal()
    add_word_requested = Signal()

    def __init__(self, menu: QMenu, options: FindingOptions, services: ServiceContainer) -> None:
        super().__init__(menu)
        self._menu = menu
        self._services = services
        existing_actions = menu.actions()
        original = options.original
        self._options_by_action: dict[QAction, ReplacementOption] = {}
        for option in options.replacements:
            select_option = partial(self.replacement_selected.emit, option.text)
            self._options_by_action[menu.addAction(_format_label(option), select_option)] = option
        if not options.replacements:
            menu.addAction("No fix is known").setEnabled(False)
        menu.addSeparator()
        ignore_action = menu.addAction(
            f"&Ignore “{escape_mnemonics(original.text)}”{_format_definition(original)}",
            self.ignore_requested.emit,
        )
        self._options_by_action[ignore_action] = original
        if options.can_add_word:
            menu.addAction(
                f"&Add “{escape_mnemonics(original.text)}” to my words",
                self.add_word_requested.emit,
            )
        speak_menu = menu.addMenu("&Say (Space)")
        for option in self._options_by_action.values():
            speak_menu.addAction(
                escape_mnemonics(option.text),
                partial(services.speech.speak_text, option.speech_text),
            )
        menu.addSeparator()
        for action in existing_actions:
            menu.removeAction(action)
            menu.addAction(action)
        self.first_action = next(iter(self._options_by_action))
        menu.setAccessibleName(f"{original.text}. {options.message}")
        menu.hovered.connect(self._handle_hover)
        menu.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_key_press = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if is_key_press and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space:
            return self._speak_option(self._menu.activeAction())
        return False

    def _handle_hover(self, action: QAction) -> None:
        if self._services.settings.values.speak_on_hover:
            self._speak_option(action)

    def _speak_option(self, action: QAction) -> bool:
        """Speak the option of `action`. Return False if `action` has no option."""
        if option := self._options_by_action.get(action):
            self._services.speech.speak_text(option.speech_text)
        return option is not None


def _format_label(option: ReplacementOption) -> str:
    return escape_mnemonics(option.text) + _format_definition(option)


def _format_definition(option: ReplacementOption) -> str:
    return f"   –   {escape_mnemonics(option.definition)}" if option.definition else ""
