import pytest

from foreword.engine.system_requirements import SystemResources, recommend_setup

GB = 10**9


def create_resources(
    memory_bytes=8 * GB, free_disk_bytes=50 * GB, has_onnx_runtime=True, lacks_avx2=False
):
    return SystemResources(memory_bytes, free_disk_bytes, has_onnx_runtime, lacks_avx2)


@pytest.mark.parametrize(
    ("language", "resources", "expected_components", "expected_megabytes"),
    [
        ("en_US", create_resources(), {"neural_model", "ngram_model"}, 846),
        ("de_DE", create_resources(), {"ngram_model"}, 575),
        ("en_US", create_resources(has_onnx_runtime=False), {"ngram_model"}, 575),
        ("en_US", create_resources(lacks_avx2=True), {"ngram_model"}, 575),
        ("en_US", create_resources(free_disk_bytes=2 * GB), {"neural_model"}, 271),
        ("en_US", create_resources(free_disk_bytes=GB // 10), set(), 0),
        ("en_US", create_resources(memory_bytes=2 * GB), set(), 0),
    ],
)
def test_recommendation_includes_only_supported_components(
    engine, language, resources, expected_components, expected_megabytes
):
    recommendation = recommend_setup(language, engine, resources)
    statuses = recommendation._asdict().items()
    recommended_components = {name for name, status in statuses if status.is_recommended}
    available_components = {name for name, status in statuses if not status.unavailable_reason}
    assert recommended_components == expected_components
    assert available_components == expected_components
    assert round(recommendation.download_bytes / 1e6) == expected_megabytes
