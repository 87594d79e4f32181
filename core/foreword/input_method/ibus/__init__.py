"""The Linux backend of the input method, implemented as an IBus engine."""

import sys

from foreword.errors import ForewordError

if sys.platform != "linux":  # This package's dependencies are installed only on Linux.
    raise ForewordError("Chips in other programs are not available on this system.")
