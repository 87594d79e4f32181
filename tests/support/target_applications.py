"""Launches real applications as input targets. The forms have text, password and name fields."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.xvfb import wait_until

_PROGRAMS_DIRECTORY = Path(__file__).with_name("programs")
_FORM_HTML = b"""<!doctype html><meta charset=utf-8><title>Loading</title>
<body style="margin: 0; font: 18px sans-serif">
<textarea autofocus spellcheck=false style="font: inherit; width: 95%; height: 400px"></textarea>
<p><input type=password> <input>
<script>
let serial = 0
const getValues = () => [...document.querySelectorAll("textarea, input")].map(field => field.value)
oninput = () => fetch("/", {method: "POST", body: JSON.stringify([++serial, getValues()])})
onload = () => document.title = "Web form"
</script>"""
_FIREFOX_OFFLINE_PREFERENCES = {
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.region.network.url": "",
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "termsofuse.bypassNotification": True,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "signon.rememberSignons": False,
}


class TargetApplication:
    """Focuses the window that matches `title`. `read_fields` returns the value of each field."""

    def __init__(self, desktop, process, title, read_fields):
        self.process = process
        self.title = title
        self.read_fields = read_fields
        if title:
            wait_until(lambda: desktop.screen.find_windows(title), 60)
            desktop.screen.focus_window(title)
        time.sleep(0.5)

    @property
    def text(self):
        return self.read_fields()[0]


def _launch_form_script(desktop, title, interpreter, script_name, *arguments):
    output_path = desktop.directory / f"{script_name}{''.join(arguments)}.json"
    output_path.write_text('["", "", ""]')
    process = desktop.start_process(
        interpreter, _PROGRAMS_DIRECTORY / script_name, output_path, *arguments
    )
    return TargetApplication(desktop, process, title, lambda: json.loads(output_path.read_text()))


def launch_qt_form(desktop):
    return _launch_form_script(desktop, "Qt form", sys.executable, "qt_form.py")


def launch_gtk3_form(desktop):
    return _launch_form_script(desktop, "GTK form", "/usr/bin/python3", "gtk_form.py", "3")


def launch_gtk4_form(desktop):
    return _launch_form_script(desktop, "GTK form", "/usr/bin/python3", "gtk_form.py", "4")


def _start_form_server(desktop):
    """Serve the HTML form on loopback. Return the port, and a function that returns the values.

    The server is also the browser's proxy and forwards nothing, so no request reaches the network.
    """
    values_by_serial = {0: ["", "", ""]}

    class FormRequestHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/" else 404)
            self.end_headers()
            self.wfile.write(_FORM_HTML)

        def do_POST(self):
            if self.path == "/":
                serial, values = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                values_by_serial[serial] = values
            self.do_GET()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), FormRequestHandler)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    desktop.add_cleanup(server.server_close)
    desktop.add_cleanup(server.shutdown)
    return server.server_port, lambda: values_by_serial[max(values_by_serial)]


def launch_firefox(desktop, *options):
    port, read_fields = _start_form_server(desktop)
    (profile_directory := desktop.directory / "firefox").mkdir()
    preferences = _FIREFOX_OFFLINE_PREFERENCES | {
        f"network.proxy.{scheme}_port": port for scheme in ("http", "ssl")
    }
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (profile_directory / "user.js").write_text("".join(lines))
    process = desktop.start_process(
        "firefox-esr", "--profile", profile_directory, *options, f"http://127.0.0.1:{port}/"
    )
    return TargetApplication(desktop, process, "Web form", read_fields)


def launch_chromium(desktop, *options):
    port, read_fields = _start_form_server(desktop)
    process = desktop.start_process(
        "chromium",
        *("--no-sandbox", "--no-first-run", "--disable-gpu", "--password-store=basic"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--proxy-server=127.0.0.1:{port}",
        f"--user-data-dir={desktop.directory}/chromium",
        *options,
        f"http://127.0.0.1:{port}/",
    )
    return TargetApplication(desktop, process, "Web form", read_fields)


def _read_via_clipboard(desktop):
    desktop.screen.press_keys("ctrl+a", "ctrl+c", "ctrl+End")
    time.sleep(0.5)
    return [desktop.run_command("xclip", "-o", "-selection", "clipboard").stdout]


def launch_mousepad(desktop):
    process = desktop.start_process("mousepad", "--disable-server")
    return TargetApplication(desktop, process, "Mousepad$", lambda: _read_via_clipboard(desktop))


def launch_libreoffice_writer(desktop):
    profile_directory = desktop.directory / "office" / "user"
    profile_directory.mkdir(parents=True)
    (profile_directory / "registrymodifications.xcu").write_text(
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry">'
        '<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="ShowTipOfTheDay">'
        "<value>false</value></prop></item></oor:items>"
    )
    options = (
        f"-env:UserInstallation={profile_directory.parent.as_uri()}",
        "--norestore",
        "--nologo",
    )
    process = desktop.start_process("soffice", *options, "--writer", SAL_USE_VCLPLUGIN="gtk3")
    return TargetApplication(desktop, process, "Untitled 1", lambda: _read_via_clipboard(desktop))


def attach_to_editor(desktop):
    """Return a TargetApplication for the Foreword editor, which the caller has started."""
    return TargetApplication(desktop, None, "Untitled", lambda: _read_via_clipboard(desktop))


def launch_gtk3_wayland_form(desktop):
    form = _launch_form_script(desktop, None, "/usr/bin/python3", "gtk_form.py", "3")
    time.sleep(5)
    return form
