"""File state of one tab: opening, saving, autosaving, and the prompts that prevent data loss."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog

from foreword.documents.autosave import AutosaveRecord
from foreword.documents.encoding import UTF_8, AmbiguousEncodingError
from foreword.documents.file_io import (
    FileFormat,
    UnencodableError,
    derive_file_stem,
    has_changed_on_disk,
    is_markdown,
    open_document,
    save_document,
)
from foreword.documents.file_types import DOCX_SUFFIX, WORD_SUFFIXES, get_non_text_format
from foreword.documents.session import TabState
from foreword.documents.undecodable_bytes import count_undecodable_bytes
from foreword.errors import ForewordError
from foreword.languages import get_language_tag
from foreword.settings import SettingsStore
from foreword.text.markdown_scanner import create_plain_text_map, scan_line
from foreword_desktop.editor.autosave import AutosaveFile, AutosaveManager
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.widgets.dialogs import (
    CANCEL_LABEL,
    get_documents_directory,
    prompt_save_path,
    prompt_suffix_correction,
    prompt_user,
    show_message,
)
from foreword_desktop.widgets.encoding_dialog import prompt_encoding

_OPEN_DIALOG_FILTER = "Documents (*.txt *.md *.docx *.text *.markdown);;All files (*)"
_SAVE_DIALOG_FILTER = "Markdown (*.md);;Word document (*.docx);;Plain text (*.txt);;All files (*)"
_MARKDOWN_DETECTION_CHARS = 100_000
_MAX_RECENT_FILES = 10


class Document(QObject):
    """Associates the text of an `Editor` with its file and its autosave file."""

    state_changed = Signal()
    """Emitted when the display name, the encoding or the modified flag has changed."""
    notification_posted = Signal(str)

    def __init__(
        self,
        editor: Editor,
        settings: SettingsStore,
        autosave_file: AutosaveFile,
        is_open_elsewhere: Callable[[Path], bool],
    ) -> None:
        """Create an untitled document. `is_open_elsewhere(path)` checks the other tabs."""
        super().__init__(editor)
        self._editor = editor
        self._settings = settings
        self.path: Path | None = None
        self.file_format = FileFormat()
        self.opening_path: Path | None = None
        """The path that `open_file` is loading. It remains set while a modal prompt is open."""
        self._is_open_elsewhere = is_open_elsewhere
        self._digest = ""
        self._disk_encoding = ""
        self._is_loading = False
        self._has_written = False
        """Whether `_digest` comes from a save of this document, rather than from a load."""
        self.autosave = AutosaveManager(autosave_file, self._create_autosave_record, self)
        self.autosave.save_failed.connect(self.notification_posted)
        editor.document().contentsChanged.connect(self._sync_autosave)
        editor.document().modificationChanged.connect(self._sync_autosave)
        editor.document().modificationChanged.connect(self.state_changed)

    @property
    def display_name(self) -> str:
        return self.path.name if self.path else "Untitled"

    @property
    def is_unsaved(self) -> bool:
        document = self._editor.document()
        return document.isModified() and not (self.path is None and document.isEmpty())

    @property
    def is_only_copy(self) -> bool:
        """Whether closing would lose text: it is unsaved, or its file no longer exists."""
        is_deleted = self.path and self._digest and not self.path.is_file()
        return self.is_unsaved or bool(is_deleted and not self._editor.document().isEmpty())

    @property
    def is_word_file(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in WORD_SUFFIXES

    @property
    def language_tag(self) -> str:
        model_selection = self._editor.input_context.model_selection
        return get_language_tag(model_selection.language, model_selection.spelling)

    @property
    def encoding(self) -> str:
        return self.file_format.encoding

    @property
    def autosave_path(self) -> Path:
        return self.autosave.path

    @property
    def disk_encoding_and_digest(self) -> tuple[str, str]:
        """The encoding and content digest of the file, as of the last load or save."""
        return self._disk_encoding, self._digest

    def reset_content(self, path: Path | None = None) -> None:
        """Replace the content with an empty document for `path`, if `confirm_discard` allows it."""
        if self.confirm_discard():
            self._load_record(AutosaveRecord("", 0, path, FileFormat(), ""))

    def prompt_open_paths(self) -> list[Path]:
        file_names, _ = QFileDialog.getOpenFileNames(
            self._editor, "Open", self._get_default_directory(), _OPEN_DIALOG_FILTER
        )
        return list(map(Path, file_names))

    def open_file(self, path: Path, encoding: str | None = None, cursor_position: int = 0) -> None:
        """Load `path`, with prompts for unsaved text and for an ambiguous encoding."""
        if self.confirm_discard():
            self.opening_path = path
            try:
                self._load_file_interactively(path.absolute(), encoding, cursor_position)
            finally:
                self.opening_path = None

    def reopen_file(self, tab_state: TabState) -> str:
        """Load the file of `tab_state` without prompts. Return an error message, or "" if none."""
        path = Path(tab_state.path)
        try:
            if not tab_state.digest and not path.exists():  # The document was never saved.
                self.reset_content(path)
            else:
                is_encoding_valid = tab_state.encoding and not has_changed_on_disk(
                    path, tab_state.digest
                )
                encoding = tab_state.encoding if is_encoding_valid else None
                self._load_file(path, encoding, tab_state.cursor_position)
        except (ForewordError, OSError) as error:
            return f"“{path.name}” was not opened again. {error}"
        return ""

    def restore_autosave(self, record: AutosaveRecord) -> None:
        self._load_record(record, is_modified=True)

    def set_encoding(self, encoding: str) -> None:
        """Set the `encoding` for the next save. Prompts first if the text has undecodable bytes."""
        if encoding == self.file_format.encoding:
            return
        warning = self._format_undecodable_bytes_warning()
        if not warning or prompt_user(self._editor, warning, f"Save as {encoding}") != CANCEL_LABEL:
            self.file_format = replace(self.file_format, encoding=encoding)
            self._editor.document().setModified(True)
            self.state_changed.emit()

    def save_file(self) -> bool:
        """Save to `path`, or prompt if it is unset or lossy. Return whether the text was saved."""
        if self.path is None or self._is_overwrite_lossy():
            return self.save_file_as()
        return self._save_to_path(self.path)

    def save_file_as(self, suffix: str = "") -> bool:
        """Prompt for a path, by default with `suffix`. Return whether the text was saved."""
        sample = self._editor.get_text()[:_MARKDOWN_DETECTION_CHARS]
        default_path = self.get_sibling_path(
            suffix or (".txt" if create_plain_text_map(sample).text == sample else ".md")
        )
        is_lossy = self._is_overwrite_lossy()
        if self.path and not suffix:
            default_path = (
                self.get_sibling_path(DOCX_SUFFIX, " (my copy)") if is_lossy else self.path
            )
        path = prompt_save_path(self._editor, "Save as", default_path, _SAVE_DIALOG_FILTER)
        return path is not None and self._save_to_path(path, is_lossy)

    def get_sibling_path(self, suffix: str, stem_suffix: str = "") -> Path:
        """Return this document's path with `stem_suffix` appended and the extension `suffix`.

        For an untitled document, the stem is derived from its first line.
        """
        if self.path:
            return self.path.with_name(self.path.stem + stem_suffix + suffix)
        stem = derive_file_stem(self._editor.document().firstBlock().text()) or self.display_name
        return Path(self._get_default_directory(), stem + stem_suffix + suffix)

    def confirm_discard(self) -> bool:
        """Return whether the text may be discarded. If `is_only_copy`, prompt to save it first."""
        if not self.is_only_copy:
            return True
        message = f"Save your changes to “{self.display_name}”?"
        if not self.is_unsaved:
            message = f"“{self.display_name}” was deleted or moved. Save this text again?"
        response = prompt_user(self._editor, message, "Save", "Don’t save")
        return response != CANCEL_LABEL and (response != "Save" or self.save_file())

    def _load_file_interactively(
        self, path: Path, encoding: str | None, cursor_position: int
    ) -> None:
        while True:
            try:
                self._load_file(path, encoding, cursor_position)
            except AmbiguousEncodingError as error:
                if encoding := prompt_encoding(self._editor, error):
                    continue
            except ForewordError as error:
                show_message(self._editor, str(error))
            else:
                self._add_recent_file(path)
            return

    def _load_file(self, path: Path, encoding: str | None, cursor_position: int) -> None:
        content = open_document(path, encoding)
        self._disk_encoding = content.file_format.encoding
        if is_markdown(path) and not cursor_position:
            # Skip the block marker, because a character typed before it would break a heading.
            cursor_position = scan_line(content.text[: content.text.find("\n")]).body_start
        self._load_record(
            AutosaveRecord(content.text, cursor_position, path, content.file_format, content.digest)
        )
        if content.loss_message:
            self.notification_posted.emit(
                f"{content.loss_message} That file stays as it is, and Save makes a copy."
            )

    def _is_overwrite_lossy(self) -> bool:
        """Return whether `path` is a Word file with content that overwriting it would lose."""
        if not (self.path and self.is_word_file):
            return False
        if self.path.suffix.lower() != DOCX_SUFFIX:
            return True
        try:
            is_own_output = self._has_written and not has_changed_on_disk(self.path, self._digest)
            return (
                not is_own_output
                and self.path.exists()
                and bool(open_document(self.path).loss_message)
            )
        except ForewordError:
            return True

    def _format_undecodable_bytes_warning(self) -> str:
        """Return a user-facing warning if the text has undecodable bytes; empty otherwise."""
        byte_count = count_undecodable_bytes(self._editor.get_text())
        if not byte_count:
            return ""
        unit = "byte" if byte_count == 1 else "bytes"
        return (
            f"This text holds {byte_count:,} unreadable {unit}, shown as boxes. "
            "Such bytes are kept as they are, not converted, and other programs may show them "
            "wrongly. Type over the boxes to mend them."
        )

    def _find_unsupported_format(self, path: Path) -> str | None:
        """Return the name of the unsupported format that the suffix of `path` implies, or None.

        A markup suffix is accepted if the text is markup source or was loaded with that suffix.
        """
        if path.suffix.lower() == DOCX_SUFFIX:
            return None
        is_same_suffix = bool(self._digest and self.path and self.path.suffix == path.suffix)
        is_markup = self._editor.get_text().lstrip().startswith("<")
        return get_non_text_format(path.suffix, allow_markup=is_same_suffix or is_markup)

    def _save_to_path(self, path: Path, is_lossy: bool = False) -> bool:
        """Save to `path`, and return whether that succeeded. `is_lossy` rejects `self.path`."""
        if format_name := self._find_unsupported_format(path):
            reason = (
                f"Foreword saves .txt, .md and .docx files, and this name promises {format_name}."
            )
            corrected_path = prompt_suffix_correction(
                self._editor, reason, path, ".txt", _SAVE_DIALOG_FILTER
            )
            return corrected_path is not None and self._save_to_path(corrected_path, is_lossy)
        try:
            if path != self.path and self._is_open_elsewhere(path):
                raise ForewordError(f"“{path.name}” is open in another tab.")
            if path == self.path and is_lossy:
                raise ForewordError(f"“{path.name}” has parts that Foreword cannot keep.")
            if path == self.path and has_changed_on_disk(path, self._digest):
                message = (
                    f"“{self.display_name}” was changed by another program. Replace its changes?"
                )
                response = prompt_user(self._editor, message, "Save a copy…", "Replace")
                if response != "Replace":
                    return response != CANCEL_LABEL and self.save_file_as()
            return self._write_file(path, self.file_format)
        except ForewordError as error:
            message = f"{error} Your text is still here."
            response = prompt_user(self._editor, message, "Save elsewhere…")
            return response != CANCEL_LABEL and self.save_file_as()

    def _write_file(self, path: Path, file_format: FileFormat) -> bool:
        """Write the text to `path`. Return False if the user declines a required UTF-8 fallback."""
        is_update = path == self.path
        try:
            self._digest = save_document(
                path, self._editor.get_text(), file_format, self.language_tag, is_update
            )
        except UnencodableError as error:
            if file_format.encoding == UTF_8:
                raise
            message = f"{error} {self._format_undecodable_bytes_warning()}".strip()
            is_confirmed = prompt_user(self._editor, message, "Save as UTF-8") != CANCEL_LABEL
            return is_confirmed and self._write_file(path, replace(file_format, encoding=UTF_8))
        self.path = path
        self.file_format = file_format
        self._disk_encoding = file_format.encoding
        self._has_written = True
        self._editor.set_markdown(is_markdown(path))
        self._editor.document().setModified(False)
        self._add_recent_file(path)
        self.state_changed.emit()
        return True

    def _load_record(self, record: AutosaveRecord, is_modified: bool = False) -> None:
        self._is_loading = True
        self._has_written = False
        self.path = record.path
        self.file_format = record.file_format
        self._digest = record.digest
        self._editor.set_markdown(is_markdown(self.path))
        self._editor.load_text(record.text, record.cursor_position)
        self._editor.document().setModified(is_modified)
        self._is_loading = False
        self._sync_autosave()
        self.state_changed.emit()

    def _sync_autosave(self) -> None:
        if self._is_loading:
            return
        if self.is_unsaved:
            self.autosave.schedule_save()
        else:
            self.autosave.discard_file()

    def _create_autosave_record(self) -> AutosaveRecord:
        cursor_position = self._editor.textCursor().position()
        return AutosaveRecord(
            self._editor.get_text(), cursor_position, self.path, self.file_format, self._digest
        )

    def _add_recent_file(self, path: Path) -> None:
        other_files = [name for name in self._settings.values.recent_files if name != str(path)]
        self._settings.save_values(recent_files=[str(path), *other_files][:_MAX_RECENT_FILES])

    def _get_default_directory(self) -> str:
        """Return the initial directory of file dialogs: that of `path` or of a recent file."""
        paths = [self.path] if self.path else map(Path, self._settings.values.recent_files)
        directories = (path.parent for path in paths if path.parent.is_dir())
        return str(next(directories, get_documents_directory()))
