import pytest

from fenlei.pretrained.encoder import load_encoder


@pytest.fixture(scope="session")
def encoder():
    pytest.importorskip("sentence_transformers")
    return load_encoder("default")
