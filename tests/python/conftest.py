"""Each test runs in a folder of its own, with the command at hand to compare with."""

import json
import os
import subprocess

import pytest


class Command:
    def __call__(self, *words, status=0):
        done = subprocess.run([os.environ["NNRUN"], *words], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    def train(self, source, keys, *words):
        """`keys` are dotted, and JSON is TOML for their values."""
        with open("job.toml", "w") as job:
            job.write(f"data.train = {source}\n")
            job.writelines(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        return json.loads(self("job.toml", "--json", "--out=run", "--overwrite", *words))


@pytest.fixture
def command():
    return Command()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNRUN_CACHE_DIR", "")
    return tmp_path
