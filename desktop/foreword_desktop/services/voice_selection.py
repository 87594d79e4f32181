"""Selects the default voice, and filters the system's voice list for display."""

import re
from collections.abc import Sequence

_REGION_PATTERNS = {
    "en_US": re.compile(r"\b(America|United States|US)\b"),
    "en_GB": re.compile(r"\b(Great Britain|United Kingdom|UK|GB)\b"),
}
_VARIANT_SEPARATOR = "+"
"""eSpeak has about 100 variants of each voice, with names such as "German+Anna"."""


def get_speech_locale(language: str, spelling: str) -> str:
    return "en_GB" if language == "en_US" and spelling != "US" else language


def select_default_voice(locale: str, names: Sequence[str], system_default: str) -> str:
    """Return the default voice among `names`, preferring one for the region of `locale`.

    The region is matched by name, because Qt reports every unrecognized English accent as en_US.
    """
    region_pattern = _REGION_PATTERNS.get(locale)
    regional_names = [name for name in names if region_pattern and region_pattern.search(name)]
    if regional_names and system_default not in regional_names:
        return min(regional_names, key=len)
    return system_default if system_default in names else next(iter(names), "")


def filter_voice_names(names: Sequence[str], default_name: str) -> list[str]:
    """Return `default_name`, the other base voices, and then the variants of `default_name`."""
    base_voices = sorted(name for name in names if _VARIANT_SEPARATOR not in name)
    variants = sorted(name for name in names if name.startswith(default_name + _VARIANT_SEPARATOR))
    return list(dict.fromkeys([default_name, *base_voices, *variants]))
