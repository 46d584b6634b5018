import pytest

from tests.vectors.tables import as_text, vectors


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "words.vec").write_bytes(as_text(vectors()))
    return path
