"""The languages of the Coursera-SwiftKey corpus."""

LANGUAGES = {"en_US": "English", "de_DE": "German", "fi_FI": "Finnish", "ru_RU": "Russian"}
ENGLISH = "en_US"
DEFAULT_LANGUAGE = ENGLISH


def get_language_tag(language: str, spelling: str) -> str:
    """Return the BCP 47 tag for `language` and the `spelling` variant ("US" or "UK")."""
    is_british = language == DEFAULT_LANGUAGE and spelling != "US"
    return "en-GB" if is_british else language.replace("_", "-")
