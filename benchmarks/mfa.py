"""The Montreal Forced Aligner from conda-forge, as a peer. Set MFA to its `mfa` program, or have micromamba."""

import json
import os
import shutil
import subprocess
from pathlib import Path

# The first four stages of its default recipe. The later ones enlarge the model for corpora of many hours.
STAGES = {
    "monophone": {"boost_silence": 1.25},
    "triphone": {"boost_silence": 1.25, "num_leaves": 2000, "max_gaussians": 10000},
    "lda": {"num_leaves": 2500, "max_gaussians": 15000},
    "sat": {"num_leaves": 2500, "max_gaussians": 15000},
}


def recipe(path: Path, quick: bool) -> Path:
    stages = [{"monophone": {"num_iterations": 3}}] if quick else [{name: STAGES[name]} for name in STAGES]
    path.write_text(json.dumps({"training": stages}))
    return path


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
