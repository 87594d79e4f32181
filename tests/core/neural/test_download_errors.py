import os
import platform
import subprocess
import sys

import pytest

from foreword.neural.model_specs import SMALL_SPEC


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs x86")
def test_install_without_avx2_fails_before_any_request(http_server):
    result = subprocess.run(
        [sys.executable, "-m", "foreword_desktop", "deep", "install"],
        env=os.environ | {"NPY_DISABLE_CPU_FEATURES": "X86_V3"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, http_server.range_headers) == (1, "", [])
    assert "lacks AVX2" in result.stderr


def test_proxy_error_lists_the_urls_and_the_install_command(run_cli, http_server):
    http_server.queued_faults = [407] * 9
    status, _, stderr = run_cli("deep", "install")
    assert (status, len(http_server.range_headers), stderr.count("\n")) == (1, 1, 1)
    assert all(SMALL_SPEC.get_file_url(file) in stderr for file in SMALL_SPEC.files)
    assert "foreword deep install FOLDER" in stderr
