"""Translates IBus method calls into KeyProcessor calls, and text edits into IBus signals."""

import string
import time
from collections.abc import Callable, Sequence
from typing import Any

from dbus_fast import Message, MessageType, Variant

from foreword.concurrency.event_loop import EventLoop
from foreword.editing.auto_space import BACKSPACE
from foreword.editing.commit import TextEdit
from foreword.input_method.client import MessagePipe
from foreword.input_method.content_type import InputField, InputPurpose
from foreword.input_method.ibus.bus import (
    IBUS_INTERFACE,
    IBUS_PATH,
    PROPERTIES_INTERFACE,
    create_ibus_text,
    create_lookup_table,
)
from foreword.input_method.ibus.clients import IBusClient, IBusVersion
from foreword.input_method.ibus.key_sequencer import KeySequencer
from foreword.input_method.ibus.keyboard import RELEASE_MASK, KeyDecoder
from foreword.input_method.ibus.x11 import X11Connection
from foreword.input_method.key_bindings import KeyPress
from foreword.input_method.key_processor import KeyProcessor
from foreword.input_method.protocol import Rect, RelayConfig

_ENGINE_PATH = f"{IBUS_PATH}/Engine/Foreword"
_ENGINE_INTERFACE = f"{IBUS_INTERFACE}.Engine"
_ENABLED_PROPERTIES = ("FocusId", "ActiveSurroundingText")
_PURPOSE_BY_CODE = {
    # These IBusInputPurpose values are FREE_FORM, ALPHA and NAME.
    **dict.fromkeys((0, 1, 7), InputPurpose.FREE_TEXT),
    # These IBusInputPurpose values are DIGITS, NUMBER, PHONE, URL and EMAIL.
    **dict.fromkeys((2, 3, 4, 5, 6), InputPurpose.STRUCTURED_DATA),
}
_HINT_PRIVATE = 1 << 11
_HINT_HIDDEN_TEXT = 1 << 12
_CAPABILITY_SURROUNDING_TEXT = 1 << 5
_BACKSPACE_KEYSYM = 0xFF08
_BACKSPACE_KEYCODE = 14
_SHIFT_KEYSYM = 0xFFE1
_SHIFT_KEYCODE = 42
_OFFSET_ENCODINGS_BY_CLIENT = {
    "QIBusInputContext": ("utf-16-le",),
    "gnome-shell": ("utf-8", "utf-32-le"),
}
"""The encodings whose code units a client's offsets may count. Other clients count code points.

GNOME 43 counts bytes, and does not report its version.
"""
_KEY_DELIVERY_SECONDS = 0.015
_LOOP_ITERATIONS_PER_KEY = 2
_MAX_CARET_HEIGHT_PIXELS = 100
_HEX_ENTRY_KEYS = ("Ctrl+Shift+U", "Ctrl+Shift+u")  # Caps Lock produces the lowercase name.
_HEX_ENTRY_CHARACTERS = frozenset(string.hexdigits + BACKSPACE)


class IBusEngine:
    """Implements the IBus Engine and Factory D-Bus interfaces, and PlatformBackend."""

    def __init__(
        self,
        send_message: Callable[[Message], object],
        pipe: MessagePipe,
        config: RelayConfig,
        loop: EventLoop,
        ibus_version: IBusVersion,
    ) -> None:
        self._send_message = send_message
        self._key_decoder = KeyDecoder(loop.time)
        self.x11 = X11Connection.open(self._on_click)
        self._client = IBusClient(None, ibus_version)
        self._application_names: tuple[str, ...] = ()
        self._purpose = InputPurpose.FREE_TEXT
        self._reports_text = False
        self._last_forward_time = 0.0
        self._click_count = 0
        self._is_last_key_command = False
        self._is_entering_hex = False
        self._sequencer = KeySequencer(loop, self._commit_key, self.request_text_report)
        self.key_processor = KeyProcessor(self, pipe, config, loop.time)
        self.engine_client = self.key_processor.engine_client

    def handle_message(self, message: Message) -> Message | None:
        """Dispatch a D-Bus method call and return its reply. Return None for any other message."""
        if message.message_type is not MessageType.METHOD_CALL:
            return None
        reply: tuple[str, list[Any]] = "", []
        call: list[Any] = [message.member, *message.body]
        match call:
            case "ProcessKeyEvent", keysym, keycode, state:
                reply = "b", [self._on_key_event(keysym, keycode, state)]
            case "SetSurroundingText", ibus_text, cursor, anchor:
                self._sequencer.record_text_report()
                _type_name, _attachments, text, *_ = ibus_text.value
                self._on_surrounding_text(text, cursor, anchor)
            case "SetCursorLocation", x, y, width, height:
                if height > _MAX_CARET_HEIGHT_PIXELS:
                    # GTK 4 reports the caret's bottom edge, with the size of the whole field.
                    width = height = 0
                self.key_processor.handle_caret_move(
                    Rect(x, y, width, height), is_only_feedback=not self._reports_text
                )
            case "SetCapabilities", capabilities:
                self._reports_text = bool(capabilities & _CAPABILITY_SURROUNDING_TEXT)
                if self._client.name == "":
                    self._update_input_field()
            case ("FocusIn",):
                self._on_focus_changed("")
            case "FocusInId", _, client_name:
                self._on_focus_changed(client_name)
            case (("FocusOut" | "FocusOutId" | "Disable" | "Destroy"), *_):
                self._on_focus_changed(None)
            case ("Reset",):
                self.key_processor.handle_reset()
            case "CandidateClicked", index, _, _:
                self.key_processor.select_candidate(index)
            case ("Enable",):
                self._emit_signal("RequireSurroundingText")
            case "CreateEngine", _:
                self._purpose = InputPurpose.FREE_TEXT
                reply = "o", [_ENGINE_PATH]
            case "Set", _, "ContentType", content_type:
                self._on_content_type(*content_type.value)
            case "Get", _, property_name:
                reply = "v", [Variant("b", property_name in _ENABLED_PROPERTIES)]
            case "GetAll", _ if message.interface == PROPERTIES_INTERFACE:
                reply = "a{sv}", [dict.fromkeys(_ENABLED_PROPERTIES, Variant("b", True))]
        return Message.new_method_return(message, *reply)

    def apply_edit(self, edit: TextEdit, by_count: bool) -> None:
        initial_click_count = self._click_count
        if len(edit.text) == 1 and self._is_last_key_command and not self._reports_text:
            # Chromium attributes a one-character commit to the last key event, and drops it if that
            # event had Ctrl or Alt. Any later key event clears this state.
            self.request_text_report()
            self._last_forward_time = time.monotonic()
        self._wait_for_key_delivery(key_count=1)
        if self._click_count != initial_click_count:
            return
        if by_count and (edit.before_length or edit.after_length):
            deleted_length = edit.before_length + edit.after_length
            self._emit_signal("DeleteSurroundingText", "iu", -edit.before_length, deleted_length)
        elif edit.before_length:
            for state in (0, RELEASE_MASK) * edit.before_length:
                self._forward_key_event(_BACKSPACE_KEYSYM, _BACKSPACE_KEYCODE, state)
            self._last_forward_time = time.monotonic()
            self._wait_for_key_delivery(key_count=edit.before_length)
        if edit.text:
            self._commit_text(edit.text)

    def request_text_report(self) -> None:
        self._forward_key_event(_SHIFT_KEYSYM, _SHIFT_KEYCODE, RELEASE_MASK)

    def show_lookup_table(self, rows: Sequence[tuple[str, str]], best_index: int | None) -> None:
        if rows:
            table = create_lookup_table(rows, best_index)
            self._emit_signal("UpdateLookupTable", "vb", table, True)
            if self._client.may_lose_focus_out:
                # A preedit update makes the daemon deliver FocusOut and Reset again.
                self._emit_signal("UpdatePreeditText", "vubu", create_ibus_text(""), 0, False, 0)
        else:
            self._emit_signal("HideLookupTable")

    def _forward_key_event(self, keysym: int, keycode: int, state: int) -> None:
        self._emit_signal("ForwardKeyEvent", "uuu", keysym, keycode, state)

    def _commit_text(self, text: str) -> None:
        self._emit_signal("CommitText", "v", create_ibus_text(text))
        self._sequencer.record_commit()

    def _commit_key(self, key: KeyPress) -> None:
        if not self.key_processor.process_key(key):
            self._commit_text(key.text)

    def _wait_for_key_delivery(self, key_count: int) -> None:
        """Block until the application has processed the last `key_count` forwarded keys.

        GTK queues forwarded keys, so text that is committed later could be applied before them.
        """
        time.sleep(max(self._last_forward_time + _KEY_DELIVERY_SECONDS - time.monotonic(), 0))
        if self.x11:
            self.x11.wait_for_application(_LOOP_ITERATIONS_PER_KEY * (key_count + 1))

    def _on_click(self, is_double_click: bool) -> None:
        self._click_count += 1
        # A double click selects a word, so a space probably follows the replacement.
        self.key_processor.handle_click(space_hint=True if is_double_click else None)
        self.engine_client.flush_state()

    def _on_key_event(self, keysym: int, keycode: int, state: int) -> bool:
        """Process a key press or release, and return whether it is consumed."""
        if state & RELEASE_MASK:
            x11 = self.x11 if self.key_processor.is_holding_key else None
            is_still_down = x11 is not None and x11.is_key_down(keycode)
            self._key_decoder.record_release(keycode, is_still_down)
            return False
        key = self._key_decoder.decode_key(keysym, keycode, state)
        if key is None:
            return False
        composed_text = self._key_decoder.compose_character(keysym, state)
        self._is_last_key_command = not (key.text or composed_text)
        if composed_text == "":
            return True
        if composed_text:
            key = key._replace(names=(), text=composed_text)
        needs_sequencing = self._needs_sequencing(key)
        self._is_entering_hex = not set(key.names).isdisjoint(_HEX_ENTRY_KEYS) or (
            self._is_entering_hex and key.text in _HEX_ENTRY_CHARACTERS
        )
        if needs_sequencing:
            self._sequencer.submit_key(key)
            return True
        self._sequencer.flush_keys()
        if self.key_processor.process_key(key):
            return True
        if composed_text:
            self.apply_edit(TextEdit(0, 0, composed_text), by_count=False)
            return True
        self._last_forward_time = time.monotonic()
        self._sequencer.record_forwarded_key()
        return False

    def _needs_sequencing(self, key: KeyPress) -> bool:
        """Return whether `key` must be committed by the KeySequencer instead of forwarded.

        Terminals and Chromium report no text, and need real key events. So does GTK's hexadecimal
        code point entry.
        """
        is_character = bool(key.text) and key.text.isprintable()
        is_text_field = self._reports_text and not self._is_entering_hex
        return is_character and is_text_field and self._client.is_reentrant

    def _on_surrounding_text(self, text: str, cursor: int, anchor: int) -> None:
        """Split `text` at the offsets `cursor` and `anchor`, and report an unambiguous result."""
        start, end = sorted((cursor, anchor))
        encodings = _OFFSET_ENCODINGS_BY_CLIENT.get(self._client.name or "", ("utf-32-le",))
        splits = {_split_at_selection(text, start, end, encoding) for encoding in encodings}
        if len(splits) > 1:
            splits = {
                (text_before, text_after)
                for text_before, text_after in splits
                if self.key_processor.is_expected_text(text_before)
            }
        if len(splits) == 1:
            self.key_processor.handle_text_report(*splits.pop(), has_selection=start != end)

    def _on_focus_changed(self, client_name: str | None) -> None:
        """Process a focus change. `client_name` has the same meaning as `IBusClient.name`."""
        self._client = self._client._replace(name=client_name)
        window_classes = self.x11.get_application_names() if self.x11 else ()
        _, _, program_name = (client_name or "").partition(":")
        names = (name.lower() for name in (*window_classes, program_name) if name)
        self._application_names = tuple(dict.fromkeys(names))
        self._update_input_field()
        if client_name not in (None, "fake"):
            self._sequencer.record_focus_in()
        if client_name is not None:
            self._emit_signal("RequireSurroundingText")

    def _on_content_type(self, purpose_code: int, hints: int) -> None:
        """Store the content type. IBus sends it only if it differs from the previous field's."""
        purpose = _PURPOSE_BY_CODE.get(purpose_code, InputPurpose.SECRET)
        if hints & _HINT_HIDDEN_TEXT:
            purpose = InputPurpose.SECRET
        if purpose is InputPurpose.FREE_TEXT and hints & _HINT_PRIVATE:
            purpose = InputPurpose.PRIVATE
        if purpose is not self._purpose:
            self._purpose = purpose
            self._update_input_field()

    def _update_input_field(self) -> None:
        self._key_decoder.reset_state()
        client = self._client
        if client.sends_content_type(self._reports_text, is_wayland=self.x11 is None):
            field = InputField(
                self._purpose,
                self._application_names,
                reports_clicks=self.x11 is not None,
                may_count_bytes="utf-8" in _OFFSET_ENCODINGS_BY_CLIENT.get(client.name or "", ()),
            )
        else:
            field = InputField(limitation=client.limitation)
        self.key_processor.handle_focus(field)

    def _emit_signal(self, member: str, signature: str = "", *body: object) -> None:
        self._send_message(
            Message.new_signal(_ENGINE_PATH, _ENGINE_INTERFACE, member, signature, list(body))
        )


def _split_at_selection(text: str, start: int, end: int, encoding: str) -> tuple[str, str]:
    """Return the text before `start` and after `end`, which count code units of `encoding`."""
    encoded_text = text.encode(encoding)
    bytes_per_unit = len(" ".encode(encoding))
    bytes_before = encoded_text[: start * bytes_per_unit]
    bytes_after = encoded_text[end * bytes_per_unit :]
    return bytes_before.decode(encoding, "ignore"), bytes_after.decode(encoding, "ignore")
