import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from foreword_desktop.app.startup import initialize_application
from support.editor_driver import DialogResponder, EditorDriver


@pytest.fixture
def dialog_responder(qapp):
    """Yield a DialogResponder. An unexpected dialog or an unused reply fails the test."""
    responder = DialogResponder()
    yield responder
    responder.stop_and_verify()


@pytest.fixture
def launch_app(qapp, qtbot, dialog_responder):
    """Yield a function that opens the windows like `run_editor` and returns an EditorDriver.

    The single-instance server, input method, exception hook and warm-up are omitted:
    tests/e2e runs those in a real process.
    """
    instances = []

    def launch_instance(path=None, allow_wizard=False):
        services, window_manager = initialize_application(qapp)
        window_manager.open_initial_window(path, allow_wizard=allow_wizard)
        instances.append((services, window_manager))
        return EditorDriver(qtbot, services, window_manager)

    yield launch_instance
    for services, window_manager in instances:
        services.build_job.cancel()
        window_manager.release_autosaves()
        for window in window_manager:
            window.hide()
            window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        services.close()


@pytest.fixture
def editor_driver(launch_app):
    return launch_app()
