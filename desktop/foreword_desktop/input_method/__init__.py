"""The input method's user interface: candidate window, tray icon and settings dialog."""
