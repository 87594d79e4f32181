"""A GTK form with text, password and name fields, which writes their values to a JSON file.

Usage: gtk_form.py OUTPUT_PATH {3,4}. Run it with the system Python, which has the GTK bindings.
"""

import json
import sys
from pathlib import Path

import gi

output_path, gtk_version = sys.argv[1:]
gi.require_version("Gtk", f"{gtk_version}.0")
from gi.repository import GLib, Gtk  # noqa: E402


def write_field_values(*_):
    values = [text_view.get_buffer().props.text, password_entry.get_text(), name_entry.get_text()]
    temporary_path = Path(f"{output_path}.new")
    temporary_path.write_text(json.dumps(values))
    temporary_path.replace(output_path)


is_gtk4 = gtk_version == "4"
GLib.set_prgname("gtk-form")
Gtk.init() if is_gtk4 else Gtk.init([])
window = Gtk.Window(title="GTK form", default_width=900, default_height=600)
text_view = Gtk.TextView(accepts_tab=False, vexpand=True, wrap_mode=Gtk.WrapMode.WORD)
password_entry = Gtk.Entry(visibility=False)  # It deliberately has no password input purpose.
name_entry = Gtk.Entry()
layout_box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
for field in (text_view, password_entry, name_entry):
    layout_box.append(field) if is_gtk4 else layout_box.add(field)
for signal_source in (text_view.get_buffer(), password_entry, name_entry):
    signal_source.connect("changed", write_field_values)
window.props.child = layout_box
window.present() if is_gtk4 else window.show_all()
GLib.MainLoop().run()
