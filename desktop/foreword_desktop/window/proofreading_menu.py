"""The menu items for proofreading."""

from functools import cache

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from foreword_desktop.proofreading.review_bar import ReviewBar
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.widgets.actions import ActionRegistry
from foreword_desktop.window.main_window import MainWindow


def add_proofreading_actions(
    menu: QMenu, actions: ActionRegistry, window: MainWindow, services: ServiceContainer
) -> QAction:
    """Add the proofreading actions to `menu`, and return the one that starts a review."""

    @cache
    def get_review_bar() -> ReviewBar:
        review_bar = ReviewBar(services)
        window.add_bottom_bar(review_bar)
        window.editor_changed.connect(review_bar.stop_review)
        review_bar.space_requested.connect(window.request_bar_space)
        return review_bar

    proofread_action = actions.add_action(
        menu, "Pr&oofread", lambda: get_review_bar().start_review(window.proofreading), "Ctrl+J"
    )
    actions.add_action(
        menu,
        "&Fix the last mistake…",
        lambda: window.proofreading.show_latest_finding_menu(),
        "Ctrl+;",
    )
    return proofread_action
