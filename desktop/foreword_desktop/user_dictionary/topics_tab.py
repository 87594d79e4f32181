"""The tab for topics: named sets of the user's documents, from which words are learned."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QInputDialog,
    QProgressDialog,
    QTreeWidgetItem,
)

from foreword.corpus.reader import (
    AmbiguousEncodingsError,
    EncodingOverrides,
    FractionCallback,
    ValidatedDocuments,
)
from foreword.engine.model_selection import ModelManager
from foreword.languages import LANGUAGES
from foreword.user_dictionary.store import UserDictionary
from foreword.user_dictionary.topic_sources import collect_topic_documents, iter_topic_lines
from foreword_desktop.user_dictionary.base_tab import UserDictionaryTab
from foreword_desktop.user_dictionary.busy_dialog import create_busy_handler
from foreword_desktop.widgets.dialogs import (
    CANCEL_LABEL,
    DOCUMENT_NAME_FILTERS,
    prompt_user,
    show_skipped_files,
)
from foreword_desktop.widgets.encoding_dialog import prompt_encodings

_TOPIC_ID_ROLE = Qt.ItemDataRole.UserRole
_PROGRESS_STEPS = 1000
_UPDATE_INTERVAL_SECONDS = 0.03


class _LearningCanceledError(Exception):
    pass


class TopicsTab(UserDictionaryTab):
    def __init__(self, model_manager: ModelManager) -> None:
        description = (
            "Foreword can learn the words and phrases of your .txt, .md and .docx files, "
            "and of mail that you sent (.eml, .mbox). Untick a topic to switch it off."
        )
        super().__init__(model_manager, "Topics", description, ["Topic", "Language", "Words"])
        self.add_buttons(
            ("Learn from &files…", self._prompt_files),
            ("Learn from a f&older…", self._prompt_directory),
            ("&Remove", self._remove_selected_topics),
        )
        self.table.itemChanged.connect(self._toggle_topic)

    def reload_table(self) -> None:
        self.table.clear()
        for topic in self.user_dictionary.list_topics():
            language = LANGUAGES.get(topic.language, topic.language)
            item = QTreeWidgetItem([topic.name, language, f"{topic.word_count:,}"])
            item.setData(0, _TOPIC_ID_ROLE, topic.id)
            item.setCheckState(
                0, Qt.CheckState.Checked if topic.is_enabled else Qt.CheckState.Unchecked
            )
            self.table.addTopLevelItem(item)

    def _toggle_topic(self, item: QTreeWidgetItem) -> None:
        topic_id = item.data(0, _TOPIC_ID_ROLE)
        is_enabled = item.checkState(0) == Qt.CheckState.Checked
        write = partial(
            self.submit_write, lambda store: store.set_topic_enabled(topic_id, is_enabled)
        )
        # The write is deferred because it reloads the table, which deletes `item`.
        QTimer.singleShot(0, self, lambda: self.run_action(write))

    def _remove_selected_topics(self) -> None:
        for item in self.table.selectedItems():
            topic_id = item.data(0, _TOPIC_ID_ROLE)
            prompt = f"Remove the topic “{item.text(0)}”?"
            if prompt_user(self, prompt, "Remove", default_to_cancel=True) != CANCEL_LABEL:
                self.submit_write(partial(UserDictionary.remove_topic, topic=topic_id))

    def _prompt_files(self) -> None:
        title = "Choose your documents"
        file_names, _ = QFileDialog.getOpenFileNames(self, title, "", DOCUMENT_NAME_FILTERS)
        self._learn_topic(file_names)

    def _prompt_directory(self) -> None:
        self._learn_topic([QFileDialog.getExistingDirectory(self, "Choose a folder of documents")])

    def _learn_topic(self, path_names: list[str]) -> None:
        paths = [Path(name) for name in path_names if name]
        if not paths:
            return
        name, is_accepted = QInputDialog.getText(self, "New topic", "Name:", text=paths[0].stem)
        if not is_accepted:
            return
        with suppress(_LearningCanceledError):
            files, skipped_errors = self._collect_documents(paths)
            with (
                self._show_progress_dialog("Learning your words…") as report_progress,
                create_busy_handler(self) as busy_handler,
            ):
                self.model_manager.learn_topic(
                    name, iter_topic_lines(files, report_progress), busy_handler
                )
            if skipped_errors:
                noun = "file" if len(files) == 1 else "files"
                show_skipped_files(self, f"Learned from {len(files):,} {noun}.", skipped_errors)

    def _collect_documents(self, paths: list[Path]) -> ValidatedDocuments:
        encodings: EncodingOverrides | None = EncodingOverrides(can_prompt=True)
        while encodings:
            try:
                with self._show_progress_dialog("Reading your documents…") as report_progress:
                    return collect_topic_documents(paths, encodings, report_progress)
            except AmbiguousEncodingsError as error:
                encodings = prompt_encodings(self, error.errors, encodings)
        raise _LearningCanceledError

    @contextmanager
    def _show_progress_dialog(self, label: str) -> Iterator[FractionCallback]:
        """Yield a callback that updates a progress dialog, and raises if the user cancels."""
        dialog = QProgressDialog(label, "Cancel", 0, _PROGRESS_STEPS + 1, self)
        dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
        dialog.setMinimumDuration(400)
        last_update_time = 0.0

        def report_progress(fraction: float) -> None:
            nonlocal last_update_time
            if time.monotonic() > last_update_time + _UPDATE_INTERVAL_SECONDS:
                last_update_time = time.monotonic()
                dialog.setValue(int(fraction * _PROGRESS_STEPS))
                QApplication.processEvents()
            if dialog.wasCanceled():
                raise _LearningCanceledError

        try:
            yield report_progress
        finally:
            dialog.reset()
            dialog.deleteLater()
