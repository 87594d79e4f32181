"""The status bar: counts, build progress, neural model state, model, spelling and encoding."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QStatusBar, QToolButton, QWidget

from foreword.documents.encoding import ENCODINGS, SELECTABLE_ENCODINGS
from foreword.engine.neural_controller import NeuralModelState
from foreword.languages import DEFAULT_LANGUAGE
from foreword.spelling.dictionary import SPELLING_VARIANTS
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.widgets.dialogs import create_label, escape_mnemonics
from foreword_desktop.window.tab import DocumentTab
from foreword_desktop.window.tabs import DocumentTabs


class _LabelContainer(QWidget):
    """Sizes a label without a layout, so that a text change does not lay out the whole window."""

    def __init__(self, label: QWidget) -> None:
        super().__init__()
        self._label = label
        label.setParent(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._label.resize(self.size())


class StatusBar(QStatusBar):
    def __init__(self, tabs: DocumentTabs, model_menu: QMenu, services: ServiceContainer) -> None:
        super().__init__(sizeGripEnabled=False)
        self._tabs = tabs
        self._services = services
        self.keystrokes_saved = 0
        """Number of keystrokes saved since this window opened."""
        self.counts_label = create_label(word_wrap=False)
        self.addWidget(_LabelContainer(self.counts_label), 1)
        self.encoding_menu = QMenu("&Encoding", self)
        self.encoding_menu.aboutToShow.connect(self._populate_encoding_menu)
        self.build_button = self.add_button()
        self.resume_learning_button = self.add_button()
        self.resume_learning_button.setText("Learning is paused")
        self.resume_learning_button.setToolTip("Resume learning")
        self.resume_learning_button.clicked.connect(
            lambda: services.settings.apply_values(learning_enabled=True)
        )
        self.neural_button = self.add_button()
        connect_scoped(self, services.neural_controller.changed, self._update_neural_button)
        self.model_button = self.add_button(model_menu)
        self.spelling_menu = QMenu("&Spelling of this document", self)
        self.spelling_menu.aboutToShow.connect(self._populate_spelling_menu)
        self.spelling_button = self.add_button(self.spelling_menu)
        self.encoding_button = self.add_button(self.encoding_menu)
        tabs.tab_added.connect(self._connect_tab)
        tabs.tab_switched.connect(self._update_counts)
        tabs.tab_switched.connect(self._update_buttons)
        self._connect_tab(tabs.current_tab)
        for signal in (
            services.settings.changed,
            services.model_selection.changed,
            services.build_job.progress_changed,
        ):
            connect_scoped(self, signal, self._update_buttons)
        connect_scoped(self, services.build_job.finished, lambda _: self._update_buttons())
        self._update_counts()
        self._update_buttons()
        self._update_neural_button()

    def add_button(self, menu: QMenu | None = None) -> QToolButton:
        button = QToolButton()
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if menu:
            button.setMenu(menu)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.addPermanentWidget(button)
        return button

    def add_keystrokes_saved(self, keystroke_count: int) -> None:
        self.keystrokes_saved += keystroke_count
        self._update_counts()

    def pop_keystrokes_saved(self) -> int:
        """Return the keystrokes saved in this window, and reset the count."""
        count = self.keystrokes_saved
        self.keystrokes_saved = 0
        return count

    def _connect_tab(self, tab: DocumentTab) -> None:
        tab.editor.word_count_changed.connect(self._update_counts)
        tab.document.state_changed.connect(self._update_buttons)

    def _update_counts(self) -> None:
        word_count = self._tabs.editor.word_count
        saved_count = self._services.settings.values.keystrokes_saved + self.keystrokes_saved
        word_noun = "word" if word_count == 1 else "words"
        keystroke_noun = "keystroke" if saved_count == 1 else "keystrokes"
        self.counts_label.setText(
            f"{word_count:,} {word_noun}    {saved_count:,} {keystroke_noun} saved"
        )

    def _update_buttons(self) -> None:
        build_job = self._services.build_job
        selection = self._services.model_selection
        is_english = selection.language == DEFAULT_LANGUAGE
        is_text_file = not self._tabs.document.is_word_file
        self.encoding_button.setVisible(is_text_file)
        self.encoding_menu.menuAction().setEnabled(is_text_file)
        self.spelling_button.setVisible(is_english)
        self.spelling_menu.menuAction().setEnabled(is_english)
        self.resume_learning_button.setVisible(not self._services.settings.values.learning_enabled)
        self.build_button.setVisible(build_job.is_running)
        progress_text = f"{build_job.stage_label}… {build_job.progress_fraction:.0%}"
        for button, name, text in (
            (self.build_button, "Build", progress_text),
            (self.model_button, "Model", selection.model_name),
            (self.spelling_button, "Spelling", selection.spelling),
            (self.encoding_button, "Encoding", self._tabs.document.encoding),
        ):
            button.setText(escape_mnemonics(text))
            button.setToolTip(name)
            button.setAccessibleName(f"{name}: {text}")

    def _update_neural_button(self) -> None:
        neural_controller = self._services.neural_controller
        text = neural_controller.status_text
        if neural_controller.state == NeuralModelState.INSTALLING:
            install_job = neural_controller.install_job
            stage_label = install_job.stage_label.lower()
            text = f"Deep context: {stage_label}… {install_job.progress_fraction:.0%}"
        self.neural_button.setText(text)
        self.neural_button.setAccessibleName(text or "Deep context is off")
        self.neural_button.setAccessibleDescription(neural_controller.error_message)
        self.neural_button.setToolTip("Settings for deep context")
        self.neural_button.setVisible(bool(text))

    def _populate_spelling_menu(self) -> None:
        model_manager = self._services.model_manager
        menu = self.spelling_menu
        menu.clear()
        for spelling in SPELLING_VARIANTS:
            action = menu.addAction(
                f"{spelling} spelling", partial(model_manager.select_spelling, spelling)
            )
            action.setCheckable(True)
            action.setChecked(spelling == model_manager.selection.spelling)

    def _populate_encoding_menu(self) -> None:
        document = self._tabs.document
        menu = self.encoding_menu
        menu.clear()
        for encoding in ENCODINGS:
            action = menu.addAction(f"Save as {encoding}", partial(document.set_encoding, encoding))
            action.setCheckable(True)
            action.setChecked(encoding == document.encoding)
        if document.path and document.path.exists():
            menu.addSeparator()
            reload_menu = menu.addMenu("Read the file again as")
            for encoding in SELECTABLE_ENCODINGS:
                reload_menu.addAction(
                    encoding, partial(document.open_file, document.path, encoding)
                )
