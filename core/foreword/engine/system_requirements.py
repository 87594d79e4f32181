"""Selection of the optional models to install, based on the available system resources."""

from typing import NamedTuple

from foreword.corpus import download
from foreword.engine.engine import Engine
from foreword.neural.distribution import NEURAL_LANGUAGES
from foreword.neural.install import get_remaining_download_bytes
from foreword.neural.model_files import list_installed_specs
from foreword.neural.model_specs import SMALL_SPEC
from foreword.neural.runtime import NO_AVX2_MESSAGE, has_onnx_runtime, is_avx2_missing
from foreword.storage import paths
from foreword.storage.atomic_write import get_free_disk_bytes
from foreword.training.cost_estimate import estimate_build_cost
from foreword.training.job import get_corpus_model_name
from foreword.utils.units import format_size

# The neural model uses 0.7 GB and a build 1.1 GB. The remainder is for the OS and a browser.
_MIN_NEURAL_MEMORY_BYTES = 2.5e9
_MIN_BUILD_MEMORY_BYTES = 3e9


class SystemResources(NamedTuple):
    memory_bytes: int
    free_disk_bytes: int
    has_onnx_runtime: bool
    lacks_avx2: bool = False


class ComponentStatus(NamedTuple):
    """Installation status of one optional model."""

    download_bytes: int
    """Number of bytes that remain to be downloaded."""
    unavailable_reason: str = ""
    """User-facing sentence that names the unmet requirement; empty if all are met."""
    is_installed: bool = False

    @property
    def is_recommended(self) -> bool:
        return not (self.unavailable_reason or self.is_installed)


class SetupRecommendation(NamedTuple):
    neural_model: ComponentStatus
    ngram_model: ComponentStatus

    @property
    def download_bytes(self) -> int:
        """Total download size of the recommended components."""
        return sum(component.download_bytes for component in self if component.is_recommended)


def get_system_resources() -> SystemResources:
    import psutil  # Deferred import: it is slow to load and rarely needed.

    return SystemResources(
        memory_bytes=psutil.virtual_memory().total,
        free_disk_bytes=get_free_disk_bytes(paths.get_models_directory()),
        has_onnx_runtime=has_onnx_runtime(),
        lacks_avx2=is_avx2_missing(),
    )


def recommend_setup(
    language: str, engine: Engine, resources: SystemResources
) -> SetupRecommendation:
    """Return the status of the neural model and the corpus n-gram model for `language`.

    If the disk can hold only one, the neural model has priority: it improves prediction more.
    """
    if list_installed_specs():
        neural_download_bytes = 0
        neural_disk_bytes = 0
    else:
        neural_download_bytes = get_remaining_download_bytes()
        neural_disk_bytes = neural_download_bytes + SMALL_SPEC.disk_bytes
    if language not in NEURAL_LANGUAGES:
        reason = "It is for English only."
    elif not resources.has_onnx_runtime:
        reason = "It does not run on this kind of computer."
    elif resources.lacks_avx2:
        reason = NO_AVX2_MESSAGE
    else:
        reason = _check_resources(resources, _MIN_NEURAL_MEMORY_BYTES, neural_disk_bytes)
    is_neural_installed = (
        not reason and engine.neural_controller.has_files and engine.settings.values.neural_enabled
    )
    neural_status = ComponentStatus(neural_download_bytes, reason, is_neural_installed)

    corpus_download_bytes = download.get_remaining_bytes()
    build_cost = estimate_build_cost(download.CORPUS_TEXT_BYTES[language])
    required_disk_bytes = corpus_download_bytes + build_cost.disk_bytes
    if neural_status.is_recommended:
        required_disk_bytes += neural_disk_bytes
    reason = _check_resources(resources, _MIN_BUILD_MEMORY_BYTES, required_disk_bytes)
    is_built = get_corpus_model_name(language) in engine.model_manager.list_names()
    ngram_status = ComponentStatus(corpus_download_bytes, "" if is_built else reason, is_built)
    return SetupRecommendation(neural_status, ngram_status)


def _check_resources(
    resources: SystemResources, required_memory_bytes: float, required_disk_bytes: int
) -> str:
    """Return a user-facing message for the first unmet requirement, or "" if both are met."""
    if resources.memory_bytes < required_memory_bytes:
        return "This computer has too little memory for it."
    if resources.free_disk_bytes < required_disk_bytes:
        missing_bytes = required_disk_bytes - resources.free_disk_bytes
        return f"It needs {format_size(missing_bytes)} more room on the disk."
    return ""
