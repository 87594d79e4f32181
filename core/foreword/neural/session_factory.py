"""Creation of ONNX Runtime sessions. No other module imports onnxruntime."""

import os
from pathlib import Path

from foreword.neural.runtime import require_onnx_runtime

# ONNX Runtime sends telemetry to Microsoft unless this variable is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
require_onnx_runtime()

import onnxruntime  # noqa: E402

__all__ = ["create_session", "onnxruntime"]

_LOG_SEVERITY_FATAL = 4
_EXTERNAL_DATA_DIRECTORY_KEY = "session.model_external_initializers_file_folder_path"


def create_session(graph: bytes | Path, data_directory: Path) -> onnxruntime.InferenceSession:
    """Return a single-threaded session for `graph`, whose external data is in `data_directory`.

    The session keeps a reference to bytes, so a path uses less memory.
    """
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # A thread pool would busy-wait while idle and compete with the editor for the CPU.
    options.intra_op_num_threads = 1
    options.log_severity_level = _LOG_SEVERITY_FATAL  # Errors are also raised as exceptions.
    options.add_session_config_entry(_EXTERNAL_DATA_DIRECTORY_KEY, str(data_directory))
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
