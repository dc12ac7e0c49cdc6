"""The Montreal Forced Aligner from conda-forge, as a peer. Set MFA to its `mfa` program, or have micromamba."""

import os
import shutil
import subprocess
from pathlib import Path


def find(folder: Path) -> Path | None:
    """Installs it in `folder` if it is not to be found."""
    if known := os.environ.get("MFA") or shutil.which("mfa"):
        return Path(known)
    program = folder / "bin/mfa"
    if not program.exists() and shutil.which("micromamba"):
        create = ["micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", "montreal-forced-aligner"]
        subprocess.run(create, capture_output=True)
    return program if program.exists() else None


def run(program: Path, scratch: Path, *arguments: object) -> None:
    """With a job for each core."""
    environment = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}", "MFA_ROOT_DIR": scratch}
    command = [program, *map(str, arguments), "--clean", "--quiet", "--num_jobs", str(os.cpu_count())]
    subprocess.run(command, env=environment, check=True, capture_output=True)
