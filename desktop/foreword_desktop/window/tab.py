"""The tab of one open document, with its own editor, autosave file, model and spelling."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QVBoxLayout, QWidget

from foreword.documents.session import TabState
from foreword.errors import ForewordError
from foreword.spelling.dictionary import SPELLING_VARIANTS
from foreword_desktop.editor.autosave import AutosaveFile
from foreword_desktop.editor.document import Document
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.proofreading.controller import ProofreadingController
from foreword_desktop.services.container import ServiceContainer


class DocumentTab(QWidget):
    def __init__(
        self,
        services: ServiceContainer,
        autosave_file: AutosaveFile,
        state: TabState,
        find_tab: Callable[[Path], DocumentTab | None],
        parent: QWidget,
    ) -> None:
        """`find_tab` returns the tab in which the given file is open, or None."""
        super().__init__(parent)
        self._services = services
        spelling = state.spelling if state.spelling in SPELLING_VARIANTS else ""
        self.model_selection = services.model_manager.create_selection(state.model_name, spelling)
        self.editor = Editor(services.engine.create_input_context(self.model_selection))
        self.document = Document(
            self.editor,
            services.settings,
            autosave_file,
            lambda file: find_tab(file) not in (None, self),
        )
        self.proofreading = ProofreadingController(self.editor, services)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.editor)
        self.editor.apply_preferences(services.settings.values)

    @property
    def is_blank(self) -> bool:
        """Whether the tab has no path, no text, no undo history and no file being opened."""
        text_document = self.editor.document()
        has_text = (
            not text_document.isEmpty()
            or text_document.isUndoAvailable()
            or text_document.isRedoAvailable()
        )
        return not (self.document.path or has_text or self.document.opening_path)

    def has_file(self, file: Path) -> bool:
        """Return whether `file` is open in this tab, under any link or alias of its path."""
        if (path := self.document.path or self.document.opening_path) is None:
            return False
        with suppress(OSError):
            return path.samefile(file)
        # `samefile` fails if either file does not exist yet, so compare the resolved paths.
        return os.path.realpath(path) == os.path.realpath(file)

    def get_state(self, is_current: bool) -> TabState:
        """Return the tab's session record. A default model or spelling is stored as ""."""
        model_name = self.model_selection.model_name
        with suppress(ForewordError):
            if (
                self.model_selection.error_message
                or model_name == self._services.model_manager.get_default_name()
            ):
                model_name = ""
        spelling = self.model_selection.spelling
        if spelling == self._services.settings.values.spelling:
            spelling = ""
        encoding, digest = self.document.disk_encoding_and_digest
        return TabState(
            path=str(self.document.path or ""),
            cursor_position=self.editor.textCursor().position(),
            autosave_name=self.document.autosave_path.name,
            model_name=model_name,
            spelling=spelling,
            encoding=encoding,
            digest=digest,
            is_current=is_current,
        )

    def close_document(self) -> None:
        """Close the sessions and delete the autosave file. The text must be saved or discarded."""
        self.editor.input_context.close()
        self.proofreading.session.close()
        self.document.autosave.discard_file()
        self.release_autosave()

    def release_autosave(self) -> None:
        """Stop autosaving and unlock the autosave file, which stays on disk."""
        self.document.autosave.stop()
