"""The Windows input method: a low-level keyboard hook, and a thread that polls the focused field.

`key_events`, `text_tracker`, `key_filter` and `uia_reader` make no Win32 calls, so their tests run
on every platform.
"""
