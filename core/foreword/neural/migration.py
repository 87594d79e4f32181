"""Migration of an installed model to the current format, without the original weights file."""

from contextlib import suppress

from foreword.neural import model_files
from foreword.neural.model_files import (
    FORMAT_VERSION,
    GRAPH_FILENAME,
    LEGACY_GRAPH_FILENAME,
    InstalledModel,
)
from foreword.storage.atomic_write import write_atomically


def load_or_migrate_graph(model: InstalledModel) -> bytes:
    """Return the serialized graph of the verified `model`, migrating it if its format is old.

    The old installation remains valid until its checksums file is replaced.
    """
    directory = model.directory
    if model_files.read_format_version(directory) == FORMAT_VERSION:
        return (directory / GRAPH_FILENAME).read_bytes()
    # Deferred import: the onnx package increases memory use, so the result is saved to disk.
    from foreword.neural.onnx_export import migrate_graph

    graph = migrate_graph((directory / LEGACY_GRAPH_FILENAME).read_bytes(), model.spec.config)
    with suppress(OSError):  # If the disk is full or read-only, the next load tries again.
        with write_atomically(directory / GRAPH_FILENAME) as temporary_path:
            temporary_path.write_bytes(graph)
        # The legacy graph is small and is not deleted, because another process may be reading it.
        model_files.write_checksums(directory)
    return graph
