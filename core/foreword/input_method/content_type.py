"""Classifies input fields in other applications, to decide on candidates and on learning."""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

_TERMINAL_PATTERN = re.compile(
    r"term(inal|inator|inology|ius|it|ite)?([-. ]|$)|rxvt|console$"
    r"|(^|\.)(alacritty|blackbox|contour|foot|footclient|ghostty|guake|hyper|kgx|kitty|konsole"
    r"|ptyxis|putty|sakura|st|st-256color|tabby|tilda|tilix|warp|yakuake)$"
    r"|consolewindowclass|virtualconsoleclass|^(cmd|conhost|mintty|powershell(_ise)?|pwsh)$"
)
_PASSWORD_PROMPT_PATTERN = re.compile(
    r"pinentry|askpass|polkit|gcr-prompter|screensaver|keepass|1password|bitwarden|credentialui"
)
_BROWSER_PATTERN = re.compile(
    r"brave|browser|chrom|epiphany|falkon|firefox|floorp|konqueror|librewolf|midori|-edge|navigator"
    r"|opera|vivaldi|waterfox|^zen|duckduckgo|iexplore|msedge|mozillawindowclass|^arc$"
)
_MASK_CHARACTERS = frozenset("●•∙*⚫◦")


class InputPurpose(Enum):
    """The type of content that an input field holds."""

    FREE_TEXT = auto()
    PRIVATE = auto()
    """Free text that must not be learned."""
    STRUCTURED_DATA = auto()
    """A URL, an email address or a number."""
    SECRET = auto()
    """A password, a PIN, a terminal, or a field whose content type is unknown."""


class InputField(NamedTuple):
    """The properties of the focused field. The default instance means that no field has focus."""

    purpose: InputPurpose = InputPurpose.SECRET
    application_names: tuple[str, ...] = ()
    """The platform's lowercase identifiers for the application, with the preferred one first."""
    reports_clicks: bool = False
    """Whether the backend reports every mouse click in the field."""
    may_count_bytes: bool = False
    """Whether some versions of the application use byte offsets instead of character offsets."""
    limitation: str = ""
    """A user-facing message, if candidates are disabled for a reason that the user can fix."""

    @property
    def is_secret(self) -> bool:
        return self.purpose is InputPurpose.SECRET or any(
            _TERMINAL_PATTERN.search(name) or _PASSWORD_PROMPT_PATTERN.search(name)
            for name in self.application_names
        )

    @property
    def allows_learning(self) -> bool:
        """Whether the field holds free text in an application that is known not to be a browser.

        Firefox and Chromium do not flag private windows, and an unidentified application may be
        a browser.
        """
        may_be_browser = not self.application_names or any(
            map(_BROWSER_PATTERN.search, self.application_names)
        )
        return self.purpose is InputPurpose.FREE_TEXT and not may_be_browser

    def allows_candidates(self, excluded_applications: Collection[str]) -> bool:
        is_excluded = any(name.lower() in self.application_names for name in excluded_applications)
        return not (self.is_secret or is_excluded or self.purpose is InputPurpose.STRUCTURED_DATA)


def is_masked_text(text: str) -> bool:
    """Return whether `text` consists of one repeated password mask character.

    Some password fields report their masked text but no content type. A single "*" is excluded,
    because it can be a list marker.
    """
    return text not in ("", "*") and text[0] in _MASK_CHARACTERS and len(set(text)) == 1
