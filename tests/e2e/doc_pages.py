"""What the manual and the help texts show, and the files that their examples take for granted."""

import gzip
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
from conftest import PROGRAM
from mat_files import mat_bytes
from matlab_networks import random_network
from workbooks import workbook_bytes

ROOT = Path(__file__).parents[2]
BUILD = Path(PROGRAM).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
JOB = (
    '[data]\ntrain = "table.csv"\ntargets = ["y"]\n\n[model]\nhidden = [8]\n\n[train]\nepochs = 3\n'
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), flags=re.M | re.S)


def help_examples(*command):
    text = subprocess.check_output([BUILD / "bin" / command[0], *command[1:], "--help"], text=True)
    return re.search(r"^Examples:\n((?:  .*\n)+)", text, flags=re.M)[1]


def command_names():
    offers = subprocess.check_output([PROGRAM, "--complete", ""], text=True)
    return re.findall(r"^(\w+)\t", offers, flags=re.M)


def shown_commands():
    """The lines of each page, or help text, that has any."""
    scripts = {page.name: "".join(blocks(page, "sh")) for page in PAGES}
    scripts["nnrun"] = "".join(help_examples("nnrun", *it.split()) for it in ["", *command_names()])
    scripts["nnconform"] = help_examples("nnconform")
    return {
        name: [line for it in script.splitlines() if (line := it.split(" # ")[0].strip())]
        for name, script in scripts.items()
        if script
    }


def shown_jobs(page):
    for block in blocks(page, "toml"):
        if re.search(r"^\[", block, flags=re.M):
            yield block
        else:  # Sources, one a line
            yield from (f"[data]\n{line}\n" for line in block.splitlines())


def write_data(folder):
    draw = np.random.default_rng(0)

    def table(names, columns, rows=60):
        for name in names.split():
            if not name.startswith("moved/"):
                cells = draw.uniform(-1, 1, (rows, len(columns.split(","))))
            (folder / name).parent.mkdir(exist_ok=True)
            np.savetxt(folder / name, cells, "%.3f", ",", header=columns, comments="")

    table("table.csv moved/june.csv new.csv test.csv july.csv a.csv runs/b.csv", "a,b,y")
    table("visits.csv", "patient,a,outcome")
    table("wide.csv", "a,b,c,d,e,f,g,t1,t2,t3,t4,y,uEst,yEst", rows=400)
    table("tanks.csv", "a,b,c,d,e,f,g,t1,t2,t3,t4,y,uVal,yVal")
    table("power.csv", "total,kettle,heater,fridge")
    table("june.csv meter.csv", "Aggregate,Kettle")
    channels = "house/mains house/kettle house/fridge house/channel_10 flat/mains flat/fridge"
    channels += " house/dishwasher house/washer"
    for name in ["mains", "y", *channels.split()]:
        readings = np.c_[1409520000 + 30 * np.arange(600), draw.uniform(size=600)]
        (folder / name).parent.mkdir(exist_ok=True)
        np.savetxt(folder / f"{name}.dat", readings, "%d %.3f")
    np.savetxt(folder / "concrete.txt", draw.uniform(size=(60, 9)))
    (folder / "states.csv").write_text("mains,state\n" + "1,off\n9,on\n" * 20)
    np.save(folder / "x.npy", draw.uniform(size=(20, 5, 2)))
    np.save(folder / "y.npy", draw.uniform(size=(20, 5)))
    for name, shape in ("images.gz", (30, 4, 4)), ("labels.gz", (30,)):
        head = struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape)
        (folder / name).write_bytes(gzip.compress(head + draw.bytes(int(np.prod(shape)))))
    x = draw.uniform(size=(3, 60))
    (folder / "d.mat").write_bytes(mat_bytes({"X": x, "T": x[:1] * x[1:2]}))
    (folder / "plant.mat").write_bytes(mat_bytes({"u": x[0], "y": x[1]}))
    (folder / "net.mat").write_bytes(mat_bytes({"net": random_network("fitnet", draw)}))
    table("x.csv", "x1,x2,x3,x4")
    rows = [["a", "b", "y"], *x.T.tolist()]
    (folder / "book.xlsx").write_bytes(workbook_bytes({"July": rows}, random.Random(0)))
    (folder / "new.mat").write_bytes(mat_bytes({"Xnew": x[:, :5]}))


def write_files(folder):
    write_data(folder)
    (folder / "job.toml").write_text(JOB)
    channels = '{ join = ["house/mains.dat", "house/kettle.dat"] }'
    (folder / "meter.toml").write_text(
        JOB.replace('"table.csv"', channels).replace('"y"', '"kettle"')
    )
    (folder / "fitnet.toml").write_text(next(shown_jobs(ROOT / "docs/matlab.md")))
    custom = next(it for it in shown_jobs(ROOT / "docs/networks.md") if "[inputs]" in it)
    (folder / "custom.toml").write_text(
        JOB.replace('table.csv"\ntargets = ["y"]\n\n[model]\nhidden = [8]', 'wide.csv"') + custom
    )
    for words in ["job.toml"], ["states.csv", "--targets=state", "--out=states"]:
        subprocess.run([PROGRAM, *words, "--quiet"], cwd=folder, check=True)
    shutil.copy(folder / "states/model.safetensors", folder)

    not_ours = shutil.ignore_patterns("*.csv*", "*.txt", "runs")
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=not_ours)
    for month in "06", "07":
        rows = [f"2013-{month}-01 00:{it:02},{it % 7},{it % 2},0,1,{it % 3}\n" for it in range(60)]
        text = "Time,Aggregate,Kettle,Dishwasher,WashingMachine,Microwave\n" + "".join(rows)
        (folder / f"examples/uk-dale/ukdale_2013-{month}.csv.gz").write_bytes(
            gzip.compress(text.encode())
        )
    (folder / "build").mkdir()
    for name in "bin", "tests", "cmake_install.cmake":
        (folder / "build" / name).symlink_to(BUILD / name)
    for name in "build/nnrun-mine.so", "nnrun-mine.so":
        (folder / name).symlink_to(BUILD / "lib/nnrun/nnrun-reference.so")
