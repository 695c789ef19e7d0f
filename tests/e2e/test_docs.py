"""Runs the commands that the manual and --help show, and loads the job files, on generated data."""

import os
import re
import shutil
import subprocess
import sys

import pytest

pytest.importorskip("numpy")
from doc_pages import BUILD, PAGES, shown_commands, shown_jobs, write_files  # noqa: E402

COMMANDS = shown_commands()
MATLAB_PAGE = next(page for page in PAGES if page.name == "matlab.md").read_text()

# A line that matches isn't run, for this reason.
LEFT_OUT = {
    r"^\./dev |cmake -S|sanitized_tests|/packages/": "builds or packages nnrun, in minutes",
    r"^tests/benchmarks/|math_exhaustive|^nnrun bench$|--workload": "measures for a long time",
    r"^ctest|math_tests": "is run by another test",
}
# A line that matches is run with the replacement, for this reason.
STAND_INS = {
    r"(?<!/)\bcuda\b": ("cpu", "needs a GPU"),
    r"opencl(:1)?": ("reference", "needs a GPU"),
    r"(devices[ =])0[,\d]+": (r"\g<1>0,0", "needs several devices"),
    r"^nnconform (?!.*--(filter|case|eval)).*": (r"\g<0> --filter index/", "is run in part"),
    r"custom-network/generate.py$": (r"\g<0> --sequences 20 --steps 50", "is run in part"),
    r"shop-sales/job.toml.*": (r"\g<0> --set train.epochs=1", "is run in part"),
    r"splits\.py.*": (r"\g<0> --splits 1", "is run in part"),
    r"^nnrun (?=examples/(three-devices/power|hysteresis))": (
        "nnrun check ",
        "trains for a long time",
    ),
    r"job.toml(?= --set layers)": ("custom.toml", "needs a custom network"),
}


def as_run(line):
    """What is run for a line, and why if that isn't the line itself."""
    for pattern, reason in LEFT_OUT.items():
        if re.search(pattern, line):
            return ":", reason
    why = None
    for pattern, (replacement, reason) in STAND_INS.items():
        line, count = re.subn(pattern, replacement, line)
        why = why or (reason if count else None)
    return line, why


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, no_drivers = tmp_path_factory.mktemp("files"), tmp_path_factory.mktemp("empty")
    settings = {
        "PATH": f"{BUILD / 'bin'}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
        "NNRUN_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
        "OCL_ICD_VENDORS": str(no_drivers),
        "CUDA_VISIBLE_DEVICES": "",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_oob_tcp_if_include": "lo",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        write_files(folder)
        yield folder


def require_success(done):
    if done.returncode != 0:
        absent = re.search(r"built without .*|mpirun: command not found|mpi\.so.*", done.stderr)
        if absent:
            pytest.skip(absent[0])
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", COMMANDS)
def test_commands(page, files, tmp_path):
    home = shutil.copytree(files, tmp_path / "home", symlinks=True)
    if page == "README.md":  # It starts without a run.
        shutil.rmtree(home / "runs")
    script = "\n".join(as_run(line)[0] for line in COMMANDS[page])
    require_success(
        subprocess.run(
            ["bash", "-euxo", "pipefail", "-c", script],
            cwd=home,
            env=os.environ | {"HOME": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
    )


@pytest.mark.parametrize(
    "line", [it for lines in COMMANDS.values() for it in lines if as_run(it)[1]]
)
def test_commands_that_are_not_run_as_shown(line):
    instead, reason = as_run(line)
    pytest.skip(f"`{line}` {reason}" + ("" if instead == ":" else f"; tried as `{instead}`"))


@pytest.mark.parametrize(
    "job", [pytest.param(job, id=page.name) for page in PAGES for job in shown_jobs(page)]
)
def test_job_files(job, files):
    (files / "shown.toml").write_text(job)
    missing = []
    if not re.search(r"^train\b", job, flags=re.M):
        missing.append("--set=data.train=wide.csv")
    if not re.search(r"\b(targets|y) =", job):
        missing.append("--set=data.targets=y")
    command = ["nnrun", "check", "shown.toml", *missing]
    require_success(subprocess.run(command, cwd=files, capture_output=True, text=True))


@pytest.mark.parametrize(
    "keys", re.findall(r"^\| `train.*? \| (`optimizer = .*?) \|", MATLAB_PAGE, flags=re.M)
)
def test_the_matlab_job_takes_each_training_function(keys, files):
    pairs = re.findall(r"`(\w+) = (.*?)`", keys)
    options = [
        f"--set={'data' if key == 'validation' else 'train'}.{key}={it}" for key, it in pairs
    ]
    for some in (options[:1], options):
        command = ["nnrun", "check", "fitnet.toml", *some]
        require_success(subprocess.run(command, cwd=files, capture_output=True, text=True))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!\w+://)([^)]+)\)", page.read_text()):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings
            ], link
