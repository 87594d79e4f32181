"""The wizard's second page, which shows the recommended components and their download sizes."""

from PySide6.QtWidgets import QRadioButton, QWizard

from foreword.engine import system_requirements
from foreword.engine.engine import Engine
from foreword.languages import DEFAULT_LANGUAGE
from foreword.utils.units import format_size
from foreword_desktop.wizard.base_page import BasePage, WizardPageId
from foreword_desktop.wizard.language_page import LanguagePage

NEURAL_MODEL_LABEL = "Deep context"
CORPUS_LABEL = "Everyday writing"


def describe_component(component: system_requirements.ComponentStatus, benefit: str) -> str:
    """Return the status text of `component`: its size and `benefit`, if it can be installed."""
    if component.is_installed:
        return "You have it already."
    size_text = (
        format_size(component.download_bytes) if component.download_bytes else "Already downloaded"
    )
    return component.unavailable_reason or f"{size_text}. {benefit}"


def format_start_label(download_bytes: int) -> str:
    """Return the start button's label. It states `download_bytes`, so the user consents to it."""
    return f"&Download {format_size(download_bytes)}" if download_bytes else "Set &up"


class RecommendationPage(BasePage):
    def __init__(self, language_page: LanguagePage, engine: Engine) -> None:
        super().__init__("Get better suggestions")
        self._language_page = language_page
        self._engine = engine
        self.recommended_button = QRadioButton("&Recommended set-up")
        self.custom_button = QRadioButton("Other &choices")
        self.skip_button = QRadioButton("N&ot now")
        self.components_label = self.add_option_button(self.recommended_button)
        self.add_option_button(
            self.custom_button, "Only one of these, a file that you have, or your own texts."
        )
        self._skip_label = self.add_option_button(self.skip_button)
        self.body_layout.addStretch()
        for button in (self.recommended_button, self.custom_button, self.skip_button):
            button.toggled.connect(self._update_buttons)

    def initializePage(self) -> None:
        language = self._language_page.language
        self.recommendation = system_requirements.recommend_setup(
            language, self._engine, system_requirements.get_system_resources()
        )
        neural_model, ngram_model = self.recommendation
        neural_text = describe_component(neural_model, "Guesses from your last few paragraphs.")
        ngram_text = describe_component(ngram_model, "Learns from blogs, news and tweets.")
        lines = [f"{NEURAL_MODEL_LABEL}: {neural_text}", f"{CORPUS_LABEL}: {ngram_text}"]
        if language != DEFAULT_LANGUAGE:
            del lines[0]
        has_recommendation = neural_model.is_recommended or ngram_model.is_recommended
        if has_recommendation:
            lines.append("It is downloaded once, and you can write in the meantime.")
        self.components_label.setText("\n".join(lines))
        self.recommended_button.setAccessibleDescription(self.components_label.text())
        skip_text = (
            "Foreword works without this"
            if language == DEFAULT_LANGUAGE or ngram_model.is_installed
            else "Until then it suggests English only"
        )
        self._skip_label.setText(f"{skip_text}. You can come back from the Model menu.")
        self.recommended_button.setEnabled(has_recommendation)
        is_first_setup = has_recommendation and not self._engine.settings.values.build_sources
        default_button = self.recommended_button if is_first_setup else self.custom_button
        default_button.setChecked(True)
        self._update_buttons()

    def nextId(self) -> int:
        if self.skip_button.isChecked():
            return -1
        return WizardPageId.PROGRESS if self.recommended_button.isChecked() else WizardPageId.SOURCE

    def _update_buttons(self) -> None:
        starts_setup = self.recommended_button.isChecked()
        label = format_start_label(self.recommendation.download_bytes) if starts_setup else "&Next"
        self.setButtonText(QWizard.WizardButton.NextButton, label)
        self.setFinalPage(self.skip_button.isChecked())
