"""A folder of the core can include only those that docs/architecture.md allows it."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROWS = re.findall(
    r"^\| `core/(\w+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M
)
MAY_USE = {folder: re.findall(r"`(\w+)`", cell) for folder, cell in ROWS}
COMMANDS = json.loads(Path(os.environ["BUILD_FOLDER"], "compile_commands.json").read_text())
LIBRARIES = [folder for folder in MAY_USE if any((ROOT / "core" / folder).glob("*.hpp"))]


def allowed(folder):
    return {folder}.union(*map(allowed, MAY_USE[folder]))


def is_found(folder, header):
    command = next(it["command"] for it in COMMANDS if f"/nnrun_{folder}.dir/" in it["command"])
    roots = [word for word in shlex.split(command) if word.startswith("-I")]
    test = f'#if !__has_include("{header}")\n#error\n#endif\n'
    words = [os.environ["CXX"], *roots, "-E", "-xc++", "-"]
    return subprocess.run(words, input=test, capture_output=True, text=True).returncode == 0


def test_the_page_lists_every_folder():
    assert set(MAY_USE) == {path.name for path in (ROOT / "core").iterdir() if path.is_dir()}


@pytest.mark.parametrize("folder", LIBRARIES)
def test_only_allowed_headers_are_found(folder):
    for other in LIBRARIES:
        header = min((ROOT / "core" / other).glob("*.hpp")).relative_to(ROOT / "core")
        assert is_found(folder, header) == (other in allowed(folder)), header


def test_no_include_goes_around_the_rule():
    for path in (ROOT / "core").rglob("*.[ch]pp"):
        text = path.read_text()
        assert '#include "..' not in text, path
        assert "<toml++" not in text or ROOT / "core/config" in path.parents, path


def test_only_one_folder_includes_system_headers():
    system = re.compile(r"#include <(sys/\w+|unistd|fcntl|dlfcn|glob|link|poll|pthread|sched)\.h>")
    users = {it.parent for it in (ROOT / "core").rglob("*.[ch]pp") if system.search(it.read_text())}
    assert users == {ROOT / "core/base/posix"}
