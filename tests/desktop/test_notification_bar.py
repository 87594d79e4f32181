from PySide6.QtWidgets import QTextBrowser, QWidget

from foreword_desktop.window.help import show_about_dialog
from release.licences import collect_licenses


def test_about_dialog_shows_the_required_license_notices(qtbot):
    qtbot.addWidget(parent := QWidget())
    show_about_dialog(parent)
    dialog_text = " ".join(parent.findChild(QTextBrowser).toPlainText().split())
    notices = (
        "© The Qt Company",
        "GNU Lesser General Public License, version 3",
        "GNU General Public License, version 3",
        "http://framenet.icsi.berkeley.edu",
        "“The Berkeley FrameNet Project”",
    )
    assert [notice for notice in notices if notice not in dialog_text] == []


def test_release_archive_includes_qt_third_party_notices(tmp_path):
    collect_licenses(tmp_path)
    license_text = "".join(path.read_text("utf-8") for path in (tmp_path / "Qt").iterdir())
    library_names = (
        "HarfBuzz",
        "PCRE2",
        "libpng",
        "Independent JPEG Group",
        "ICU License",
        "libtiff",
    )
    assert [name for name in library_names if name.lower() not in license_text.lower()] == []
