"""The services that all windows share: the engine and its Qt-dependent components."""

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication

from foreword.engine.engine import Engine
from foreword_desktop.services.build_job import BuildJob
from foreword_desktop.services.event_loop import QtEventLoop
from foreword_desktop.services.text_to_speech import SpeechService
from foreword_desktop.services.theme import ThemeManager


class ServiceContainer:
    def __init__(self, application: QApplication) -> None:
        self.loop = QtEventLoop()
        self.engine = engine = Engine(self.loop, QLocale().name())
        self.settings = engine.settings
        self.model_manager = engine.model_manager
        self.neural_controller = engine.neural_controller
        self.model_selection = engine.model_selection
        self.theme_manager = ThemeManager(application, self.settings)
        self.build_job = BuildJob(self.model_manager, self.loop)
        self.speech = SpeechService(engine)

    def close(self) -> None:
        self.build_job.cancel()
        self.speech.close()
        self.engine.close()
        self.loop.close()
