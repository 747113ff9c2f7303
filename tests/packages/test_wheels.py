import hashlib
import random
from dataclasses import replace

import pytest
from support.wheels import build_wheel

from smokegrid.cli.main import main
from smokegrid.model.errors import UndecidedError
from smokegrid.packages.index import File
from smokegrid.packages.settings import Settings
from smokegrid.packages.wheels import Wheel

LIBRARY = random.Random(0).randbytes(2_000_000)
FILES = {"big.pth": "inner\n", "inner/big/__init__.py": "A = 1", "inner/big/libbig.so.1": LIBRARY}


@pytest.fixture
def path(lab):
    return build_wheel(lab.wheels, "big", files=FILES, requires=["other>=2"])


@pytest.fixture
def remote(path, index):
    sha512 = hashlib.sha512(path.read_bytes()).hexdigest()
    return File.at(f"{index.url.removesuffix('simple/')}files/{path.name}#sha512={sha512}")


def assert_is_read(file):
    wheel = Wheel(file, Settings.load())
    assert wheel.metadata["requires_dist"] == ["other>=2"]
    assert wheel.read(wheel.modules["big"].source) == b"A = 1"
    return wheel


def test_a_local_wheel_is_read(path):
    assert assert_is_read(File.at(path)).read("inner/big/libbig.so.1") == LIBRARY


@pytest.mark.parametrize("suffix_ranges", [True, False])
def test_only_the_wanted_members_are_fetched_and_only_once(remote, index, suffix_ranges):
    index.suffix_ranges = suffix_ranges
    assert_is_read(remote)
    assert index.bytes_sent < 200_000
    index.requests.clear()
    assert_is_read(remote)
    assert index.requests == []


def test_without_ranges_the_wheel_is_downloaded_and_checked(remote, index):
    index.ranges = False
    with pytest.raises(UndecidedError, match="too large"):
        Wheel(remote, Settings.load(), download_limit=1000)
    with pytest.raises(UndecidedError, match="does not have the hash"):
        Wheel(replace(remote, hashes=("md5:00",)), Settings.load())
    assert assert_is_read(remote).read("inner/big/libbig.so.1") == LIBRARY


def test_a_damaged_cache_is_a_miss(remote, tmp_path):
    assert_is_read(remote)
    cached = list((tmp_path / "cache" / "wheel-contents").glob("*/*"))
    assert cached
    for file in cached:
        file.write_bytes(file.read_bytes()[:-1])
    assert_is_read(remote)


@pytest.mark.parametrize("part", ["wheel-contents", "drift", "audit"])
def test_the_cache_is_cleaned_by_its_former_names_too(remote, tmp_path, part):
    assert_is_read(remote)
    (tmp_path / "cache" / "drift" / "old").mkdir(parents=True)
    assert main(["cache", "clean", part]) == 0
    assert list((tmp_path / "cache").glob("*/*")) == []


def test_a_server_that_is_down_is_named_as_the_cause(remote, index):
    index.close()
    with pytest.raises(UndecidedError, match=r"cannot read big-1.0.*\] Connection refused$"):
        Wheel(remote, Settings.load())
