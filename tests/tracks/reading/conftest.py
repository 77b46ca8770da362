import pytest
from recordings import POINT, in_the_air


@pytest.fixture(scope="session")
def flight():
    """Paris to Madrid, with nothing that cleaning would drop."""
    return in_the_air()[POINT]


@pytest.fixture
def save(tmp_path):
    def write(content, name="tracks.dat"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
