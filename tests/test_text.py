import pytest

from smokegrid.model.text import without_paths


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("open /home/al/proj/x.py", "open .../x.py"),
        ("nvcc -I/home/al/include -L/opt/al/lib", "nvcc -I.../include -L.../lib"),
        ("PATH=/usr/bin:/home/al/bin", "PATH=.../bin:.../bin"),
        ("pkg/quant/common.py:7 and/or 1/2/3", "pkg/quant/common.py:7 and/or 1/2/3"),
        ("https://example.org/a/b", "https://example.org/a/b"),
    ],
)
def test_local_paths_are_cut_to_the_files_name(text, published):
    assert without_paths(text) == published
