"""Platform checks for ONNX Runtime, an optional dependency that some platforms lack."""

from importlib.util import find_spec

import numpy as np

from foreword.errors import NeuralModelError

NO_AVX2_MESSAGE = "This computer's processor lacks AVX2, so deep context would be too slow to use."


def has_onnx_runtime() -> bool:
    return find_spec("onnxruntime") is not None


def is_avx2_missing() -> bool:
    """Return whether this is an x86 processor without AVX2.

    ONNX Runtime has no 8-bit matrix kernel without AVX2: its fallback is about 70 times slower.
    """
    return "X86_V3" in np.show_config("dicts")["SIMD Extensions"].get("not found", [])


def require_onnx_runtime() -> None:
    if not has_onnx_runtime():
        raise NeuralModelError(
            "Deep context needs ONNX Runtime, which is not here. It needs Python 3.14, "
            "and on a Mac also Apple silicon and macOS 14 or newer."
        )
