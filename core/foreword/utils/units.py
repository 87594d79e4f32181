"""Human-readable formatting of byte sizes and durations."""


def format_size(size_bytes: float) -> str:
    """Return `size_bytes` rounded in decimal units (kB, MB or GB), with a minimum of 1 kB."""
    if size_bytes >= 1e9:
        return f"{size_bytes / 1e9:.1f} GB"
    if size_bytes >= 1e6:
        return f"{size_bytes / 1e6:.0f} MB"
    return f"{max(size_bytes / 1e3, 1):.0f} kB"


def format_distinct_size(size_bytes: int, other_size_bytes: int) -> str:
    """Format `size_bytes`, exactly if it would round to the same text as `other_size_bytes`."""
    rounded = format_size(size_bytes)
    return f"{size_bytes:,} bytes" if rounded == format_size(other_size_bytes) else rounded


def format_duration(seconds: float) -> str:
    """Return `seconds` as an approximate duration, such as "about 15 seconds"."""
    if seconds < 8:
        return "a few seconds"
    if seconds < 88:
        return f"about {5 * round(seconds / 5)} seconds"
    return f"about {max(round(seconds / 60), 2)} minutes"
