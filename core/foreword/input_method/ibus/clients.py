"""Known defects of IBus clients, by client name and IBus version."""

from typing import NamedTuple

type IBusVersion = tuple[int, ...]
"""A version such as (1, 5, 27). It is () if unknown, which compares as older than any release."""

_OLD_WAYLAND_CLIENT_MESSAGE = (
    "Wayland programs get no chips on this desktop: before version 1.5.34, IBus does not say which "
    "fields are passwords, and cannot replace a word. Update IBus to get chips there."
)


class IBusClient(NamedTuple):
    """The IBus client that has the focus."""

    name: str | None
    """A name such as "gtk3-im:mousepad". It is empty if IBus omits it, and None after focus-out."""
    ibus_version: IBusVersion

    @property
    def limitation(self) -> str:
        """The user-facing message if `ibus_version` is too old for this client, or else empty."""
        is_affected = self.name == "wayland" and self.ibus_version < (1, 5, 34)
        return _OLD_WAYLAND_CLIENT_MESSAGE if is_affected else ""

    def sends_content_type(self, reports_text: bool, is_wayland: bool) -> bool:
        """Return whether the client flags password fields.

        IBus omits the name at an engine's first focus. That client may be XIM, which reports no
        text, or the "wayland" client that desktops have used since 1.5.29. "fake" means no field.
        """
        if self.name == "":
            may_be_old_wayland = is_wayland and (1, 5, 29) <= self.ibus_version < (1, 5, 34)
            return reports_text and not may_be_old_wayland
        return self.name not in (None, "xim", "fake") and not self.limitation

    @property
    def may_lose_focus_out(self) -> bool:
        """Whether the daemon drops this client's FocusOut and Reset after UpdateLookupTable."""
        return self.ibus_version >= (1, 5, 32) and self.name not in ("wayland", "gnome-shell")

    @property
    def is_reentrant(self) -> bool:
        """Whether the client runs a nested main loop while it waits for the reply to a key."""
        return (self.name or "").startswith("gtk4-im:") and self.ibus_version < (1, 5, 29)
