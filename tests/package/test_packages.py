"""The .tar.gz, unpacked, moved and used from a third folder; and what the .deb asks for."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["NNRUN"]).parents[1]


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def package(generator, folder):
    command = [os.environ["CPACK"], "-G", generator, "-B", folder]
    done = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
    if "NNRUN_NOTICES" in done.stderr:
        pytest.skip("this system lacks the libraries' notices")
    assert done.returncode == 0, done.stderr
    return next(folder.glob("nnrun*"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    first = tmp_path_factory.mktemp("first")
    output("tar", "-xzf", package("TGZ", tmp_path_factory.mktemp("tgz")), cwd=first)
    return next(first.iterdir()).rename(tmp_path_factory.mktemp("second") / "moved here")


def test_it_trains_predicts_and_exports_with_its_own_files(prefix, tmp_path):
    def nnrun(*words):
        return output(prefix / "bin/nnrun", *words, cwd=tmp_path, env={})

    (tmp_path / "table.csv").write_text("x,y\n" + "".join(f"{x},{2 * x}\n" for x in range(50)))
    nnrun("table.csv", "--targets=y", "--set=model.hidden=[]")
    assert re.search(r"^reference .*\n  device 0", nnrun("backends"), flags=re.M)
    answers = nnrun("predict", "runs/001", "table.csv").split()
    assert float(answers[-1]) == pytest.approx(98, abs=0.01)
    nnrun("export", "runs/001", "net.c")
    assert "net_predict" in (tmp_path / "net.h").read_text()

    for file in [*prefix.glob("bin/*"), *prefix.glob("lib/nnrun/*.so")]:
        assert b".symtab" not in file.read_bytes(), file
    essential = [*prefix.glob("bin/*"), *prefix.glob("lib/nnrun/nnrun-cpu.so")]
    loaded = re.findall(r"lib(\S+)\.so\S* => (.*) \(", output("ldd", *essential))
    from_the_system = {name for name, path in loaded if not path.startswith(str(prefix))}
    assert from_the_system <= {"c", "m", "stdc++", "gcc_s", "crypto", "z", "bz2", "mpfr", "gmp"}
    notices = prefix / "share/doc/nnrun/notices"
    for name in {name for name, _ in loaded} - from_the_system:
        assert "opyright" in (notices / f"lib{name}.txt").read_text()


def test_the_man_page_has_every_command_and_option(prefix):
    def options(text):
        return set(re.findall(r"^(?:  |\\fB)(--[a-z-]+)", text, flags=re.M)) - {"--help"}

    page = (prefix / "share/man/man1/nnrun.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^\.SS (\w+)\n(.*?)(?=^\.S[SH])", page, flags=re.M | re.S)
    listed = output(prefix / "bin/nnrun", "--help").split("Subcommands:")[1].split("\n\n")[0]
    assert [name for name, _ in commands] == re.findall(r"^  (\w+)", listed, flags=re.M)
    for name, section in commands:
        assert options(section) == options(output(prefix / "bin/nnrun", name, "--help"))
    page = (prefix / "share/man/man1/nnconform.1").read_text().replace("\\-", "-")
    assert options(page) - {"--version"} >= {"--filter", "--level"}


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("nnrun c", "check classes.csv compare"),
        ("nnrun verify c", "classes.csv"),
        ("nnrun job.toml c", ""),
        ("nnrun --threads 2 predict --pr", "--precision --probabilities"),
        ("nnrun job.toml --backend=ref", "reference"),
        ("nnrun compare job.toml --backends mine,ref", "mine,reference"),
        ("nnrun job.toml --set train.pa", "train.patience="),
        ("nnrun job.toml --set=data.test=cl", "classes.csv"),
        ("nnrun export run net.c --precision ", "f32 f64"),
        ("nnconform ref", "reference"),
    ],
)
def test_bash_completes(prefix, tmp_path, line, offers):
    (tmp_path / "classes.csv").touch()
    program = line.split()[0]
    script = f"""source share/bash-completion/completions/{program}; PATH=$PWD/bin:$PATH; cd "$2"
        COMP_LINE=$1 COMP_POINT=${{#1}}; _{program} {program}; echo "${{COMPREPLY[@]}}" """
    got = output("bash", "-c", script, "bash", line, tmp_path, cwd=prefix)
    assert sorted(got.split()) == offers.split()


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="there is no dpkg-dev")
def test_the_deb_requires_no_optional_library(tmp_path):
    depends = output("dpkg-deb", "--field", package("DEB", tmp_path), "Depends")
    assert "libc6" in depends
    assert not re.search("opencl|cuda|nvrtc|mpi|matio|proto", depends)
