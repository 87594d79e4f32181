"""Voice and speech rate controls, used by the playback bar and the settings dialog."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QSlider

from foreword.settings import SPEECH_RATE_BOUNDS
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.widgets.dialogs import set_accessible_name

_MIN_VOICE_NAME_CHARS = 14


class VoiceComboBox(QComboBox):
    """Voice selector. It is populated only when shown, because listing the voices is slow."""

    setting_changed = Signal()

    def __init__(self, services: ServiceContainer) -> None:
        super().__init__()
        set_accessible_name(self, "Voice")
        self._speech = services.speech
        self._settings = services.settings
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(_MIN_VOICE_NAME_CHARS)
        self._speech.voices_listed.connect(self._populate_voices)
        self.textActivated.connect(self._save_voice)

    def showEvent(self, event: QShowEvent) -> None:
        self._populate_voices()
        if not self._speech.get_voice_names():
            self._speech.load_voices()
        super().showEvent(event)

    def _populate_voices(self) -> None:
        names = self._speech.get_voice_names()
        self.clear()
        self.setPlaceholderText("Finding voices…" if names is None else "No voice is installed")
        self.addItems(names or [])
        self.setCurrentText(self._speech.get_selected_voice())
        self.view().setMinimumWidth(max(self.view().sizeHintForColumn(0), 0))

    def _save_voice(self, name: str) -> None:
        self._settings.save_values(
            voices=self._settings.values.voices | {self._speech.locale: name}
        )
        self.setting_changed.emit()


class SpeechRateSlider(QSlider):
    setting_changed = Signal()

    def __init__(self, services: ServiceContainer) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setPageStep(2)
        self.setTracking(False)
        set_accessible_name(self, "Speed")
        self._settings = services.settings
        self.setRange(*SPEECH_RATE_BOUNDS)
        self.sync_rate()
        self.valueChanged.connect(self._save_rate)

    def sync_rate(self) -> None:
        """Set the slider to the stored speech rate, unless the user is dragging it."""
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(self._settings.values.speech_rate)

    def _save_rate(self, rate: int) -> None:
        self._settings.save_values(speech_rate=rate)
        self.setting_changed.emit()
