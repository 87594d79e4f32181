"""Release of freed heap memory to the operating system."""

import ctypes
import sys


def trim_heap() -> None:
    """Release free heap pages. glibc retains tens of megabytes after large arrays are freed."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
