from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).resolve().parents[1] / "fixtures"


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
