"""The menu of installed models."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from foreword.engine.model_selection import ModelManager
from foreword.errors import ForewordError
from foreword_desktop.widgets.dialogs import (
    CANCEL_LABEL,
    escape_mnemonics,
    prompt_user,
    show_message,
)


class ModelMenu(QMenu):
    build_requested = Signal()
    explore_requested = Signal(str)

    def __init__(self, model_manager: ModelManager, window: QWidget) -> None:
        super().__init__("&Model", window)
        self._model_manager = model_manager
        self._window = window
        self._model_selection = model_manager.selection
        self.aboutToShow.connect(self._populate_menu)
        self._populate_menu()

    def _populate_menu(self) -> None:
        self.clear()
        for model_name in self._model_manager.list_names():
            action = self.addAction(
                escape_mnemonics(model_name), partial(self._select_model, model_name)
            )
            action.setCheckable(True)
            action.setChecked(model_name == self._model_selection.model_name)
        self.addSeparator()
        self.addAction("&Build a model…", self.build_requested.emit)
        self.addAction(
            "&Explore this model…",
            lambda: self.explore_requested.emit(self._model_selection.model_name),
        )
        # The first name is the bundled default model, which cannot be removed.
        if removable_names := self._model_manager.list_names()[1:]:
            remove_menu = self.addMenu("&Remove")
            for model_name in removable_names:
                remove_menu.addAction(
                    escape_mnemonics(model_name), partial(self._remove_model, model_name)
                )

    def _remove_model(self, model_name: str) -> None:
        prompt = f"Delete the model “{model_name}”?"
        if prompt_user(self._window, prompt, "Delete", default_to_cancel=True) == CANCEL_LABEL:
            return
        try:
            self._model_manager.remove_model(model_name)
        except ForewordError as error:
            show_message(self._window, str(error))

    def _select_model(self, model_name: str) -> None:
        try:
            self._model_manager.select_model(model_name, active_only=True)
        except ForewordError as error:
            show_message(self._window, str(error))
