import atexit
import os
import shutil
import tempfile

os.environ["SAGITTAL_HOME"] = tempfile.mkdtemp(prefix="sagittal-test-")
atexit.register(shutil.rmtree, os.environ["SAGITTAL_HOME"], ignore_errors=True)

from corpus.project.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
