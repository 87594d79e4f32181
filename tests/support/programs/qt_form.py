"""A Qt form with text, password and name fields, which writes their values to a JSON file.

Usage: qt_form.py OUTPUT_PATH
"""

import json
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget


def write_field_values():
    values = [text_edit.toPlainText(), password_edit.text(), name_edit.text()]
    temporary_path = Path(f"{output_path}.new")
    temporary_path.write_text(json.dumps(values))
    temporary_path.replace(output_path)


output_path = sys.argv[1]
application = QApplication([])
window = QWidget(windowTitle="Qt form")
text_edit = QPlainTextEdit(tabChangesFocus=True)
password_edit = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
name_edit = QLineEdit()
layout = QVBoxLayout(window)
for field in (text_edit, password_edit, name_edit):
    layout.addWidget(field)
    field.textChanged.connect(write_field_values)
window.resize(900, 600)
window.show()
application.exec()
