import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ |= {
    "DVC_NO_ANALYTICS": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mirror():
    """The folder of public data sets. Tests that ask for it skip where there is none."""
    if not os.environ.get("BIOREPRO_MIRROR"):
        pytest.skip("needs the public data sets: set BIOREPRO_MIRROR")
    return Path(os.environ["BIOREPRO_MIRROR"]).resolve()
