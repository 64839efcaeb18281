import subprocess
import sys

import joblib
import pytest

from featurestore.parallel.passwords import seal, unseal


def test_another_program_cannot_unseal():
    sealed = seal("hunter2 é")
    assert b"hunter2" not in sealed
    assert unseal(sealed) == "hunter2 é"
    script = f"from featurestore.parallel.passwords import unseal; print(unseal({sealed!r}))"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"None\n"


@pytest.mark.slow
def test_joblibs_workers_can():
    assert joblib.Parallel(2)([joblib.delayed(unseal)(seal("hunter2"))]) == ["hunter2"]
