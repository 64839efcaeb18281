"""Python environments of their own, for baselines whose requirements clash with ours."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

from featurestore.downloads.folders import cache_folder

_OUR_VERSION = sysconfig.get_python_version()


def environment_python(name: str, *requirements: str, version: str = _OUR_VERSION) -> Path:
    """The environment's Python. It is made once, in the cache folder."""
    folder = cache_folder() / f"{name}-{version}"
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        if not shutil.which("uv"):
            raise SystemExit(f"The environment {name} is made with uv, which is not on the PATH.")
        for words in (
            ["venv", "--allow-existing", "--python", version, folder],
            ["pip", "install", "--compile-bytecode", "--python", python, *requirements],
        ):
            subprocess.run(["uv", "--quiet", "--no-config", *words], check=True)
        ready.touch()
    return python
