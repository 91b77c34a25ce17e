import pytest

from .library import Geometry


@pytest.fixture(scope="session")
def geometry(build):
    return Geometry(build / "libdecapod.so")
