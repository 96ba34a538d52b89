import pytest

from webmine.config import Config
from webmine.errors import WebmineError


@pytest.fixture(scope="session")
def model():
    """The default embedding model, if it is installed and can be downloaded."""
    from webmine.search.semantic.model import load_model

    try:
        return load_model(Config())
    except WebmineError as error:
        if error.exit_code != 1:
            raise
        pytest.skip(str(error))
