"""The playback controls, shown below the editor during read-aloud."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.speech.controls import SpeechRateSlider, VoiceComboBox
from foreword_desktop.speech.read_aloud import ReadAloudController
from foreword_desktop.widgets.dialogs import create_label

KEY_HINT_TEXT = "Space pauses · ← → sentence · ↑ ↓ speed · Enter edits here · Esc stops"


class PlaybackBar(QFrame):
    def __init__(self, read_aloud: ReadAloudController, services: ServiceContainer) -> None:
        super().__init__()
        # The object name selects the find bar's style sheet rule.
        self.setObjectName("find")
        self.setAccessibleName("Reading aloud")
        self.setAccessibleDescription(KEY_HINT_TEXT)
        self.setVisible(False)
        self._read_aloud = read_aloud
        self._layout = layout = QHBoxLayout(self)
        layout.setContentsMargins(16, 6, 12, 6)
        self._add_button("Back", "A sentence back (←)", partial(read_aloud.skip_sentence, -1))
        self.pause_button = self._add_button(
            "Pause", "Pause or resume (Space)", read_aloud.toggle_pause
        )
        self._add_button("Forward", "A sentence forward (→)", partial(read_aloud.skip_sentence, 1))
        self.rate_slider = SpeechRateSlider(services)
        self.voice_combo_box = VoiceComboBox(services)
        self.rate_slider.setToolTip("Slower (↓) or faster (↑)")
        layout.addSpacing(8)
        layout.addWidget(create_label("Speed", "muted", word_wrap=False))
        for control, stretch in ((self.rate_slider, 1), (self.voice_combo_box, 2)):
            # A click must not take the focus from the editor, which receives the playback keys.
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            control.setting_changed.connect(read_aloud.apply_settings)
            layout.addWidget(control, stretch)
        self.key_hint_label = create_label(KEY_HINT_TEXT, "muted", word_wrap=False)
        self.key_hint_label.setMinimumWidth(1)
        layout.addWidget(self.key_hint_label)
        self._add_button("Stop", "Stop reading (Esc)", read_aloud.stop)
        read_aloud.state_changed.connect(self._update_controls)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show the key hint only if it fits. The tooltips also name the keys."""
        hint_width = self.key_hint_label.sizeHint().width() + self._layout.spacing()
        required_width = self._layout.sizeHint().width()
        if not self.key_hint_label.isVisibleTo(self):
            required_width += hint_width
        self.key_hint_label.setVisible(required_width <= self.width())

    def _add_button(self, label: str, tooltip: str, callback: Callable[[], object]) -> QPushButton:
        button = QPushButton(label)
        button.setToolTip(tooltip)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(lambda: callback())
        self._layout.addWidget(button)
        return button

    def _update_controls(self) -> None:
        self.pause_button.setText("Resume" if self._read_aloud.is_paused else "Pause")
        self.rate_slider.sync_rate()
        self.setVisible(self._read_aloud.is_active)
