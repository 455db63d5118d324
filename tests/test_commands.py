"""What every command shares."""

import subprocess
import sys

import pytest

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from echolith.cli.main import main; main()"


def echolith(*arguments):
    return subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *arguments], capture_output=True, text=True)


def test_help_needs_no_large_library():
    without = WITHOUT_TORCH.replace("sys.modules['torch']", "sys.modules['numpy'] = sys.modules['pydantic']")
    result = subprocess.run([sys.executable, "-c", without, "--help"], capture_output=True, text=True)
    assert "generate" in result.stdout


@pytest.mark.parametrize(
    "arguments", [("train", "corpus.zarr", "-o", "run"), ("explain", "run", "corpus.zarr")]
)
def test_a_missing_extra_is_named(arguments):
    result = echolith(*arguments)
    assert result.returncode == 2
    assert "pip install 'echolith[torch]'" in result.stderr
