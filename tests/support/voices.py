"""Runs Qt's mock text-to-speech engine in the test process."""


def start_mock_voice(editor_driver):
    """Switch the application to the mock speech engine, and return its QTextToSpeech."""
    speech = editor_driver.services.speech
    speech.close()
    speech.plugin_name = "mock"
    speech.uses_process = False
    speech.load_voices()
    editor_driver.qtbot.waitUntil(lambda: speech.is_ready)
    return speech.host.engines[0]
