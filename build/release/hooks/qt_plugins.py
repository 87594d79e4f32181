"""Runtime hook that sets QT_PLUGIN_PATH when the frozen application starts on Linux.

It replaces PyInstaller's hook, which imports Qt even in CLI commands and worker processes.
"""

import os
import sys
from pathlib import Path

os.environ["QT_PLUGIN_PATH"] = str(Path(vars(sys)["_MEIPASS"], "PySide6", "Qt", "plugins"))
