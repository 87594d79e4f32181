"""Enables and disables the input method, by updating its setting and its autostart entry."""

from foreword.input_method.backend import is_relay_active, set_autostart
from foreword.settings import SettingsStore


def set_input_method_enabled(settings: SettingsStore, is_enabled: bool) -> None:
    """Store `is_enabled` in `settings`, and create or remove the autostart entry.

    Raises ForewordError, without changing anything, if the input method cannot be enabled.
    """
    if is_enabled:
        is_relay_active()  # It raises ForewordError if the backend is unavailable.
    if not (is_enabled and settings.values.input_method_enabled):
        set_autostart(is_enabled)
    settings.apply_values(input_method_enabled=is_enabled)
