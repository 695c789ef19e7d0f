#!/usr/bin/env python3
"""Builds the fuzz targets in build-fuzz/ and runs them, one after another. It needs clang 19 with
its runtime and symbolizer, NumPy, and for `store` the ordinary build. Logs and findings stay
in that folder."""

import argparse
import hashlib
import subprocess

import seeds

TARGETS = {it: getattr(seeds, it) for it in ["data", "matlab", "workbook", "arff", "job", "store"]}
BUILD = seeds.ROOT / "build-fuzz"


def build(names: list[str]) -> None:
    options = ["-DCMAKE_C_COMPILER=clang-19", "-DCMAKE_CXX_COMPILER=clang++-19", "-DNNRUN_FUZZ=ON"]
    options += ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0", "-GNinja"]
    subprocess.run(["cmake", f"-S{seeds.ROOT}", f"-B{BUILD}", *options], check=True)
    targets = [f"fuzz_{name}" for name in names]
    subprocess.run(["cmake", "--build", str(BUILD), "--target", *targets], check=True)


def fuzz(name: str, seconds: int) -> bool:
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in TARGETS[name]():
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    command = [str(BUILD / f"bin/fuzz_{name}"), str(corpus), f"-artifact_prefix={name}-"]
    command += [f"-max_total_time={seconds}", "-timeout=60", "-entropic_scale_per_exec_time=1"]
    log = BUILD / f"{name}.log"
    with log.open("w") as output:
        done = subprocess.run(command, cwd=BUILD, stderr=output, check=False)
    lines = log.read_text(errors="replace").splitlines()
    summary = [line for line in lines if "DONE" in line or line.startswith("Done ")]
    print(f"{name}:", *(lines[-100:] if done.returncode else summary), sep="\n", flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    arguments = parser.parse_args()
    build(arguments.targets)
    failed = [name for name in arguments.targets if not fuzz(name, arguments.seconds)]
    if failed:
        raise SystemExit(f"findings in: {', '.join(failed)}")
    print(f"clean for {arguments.seconds} s each: {', '.join(arguments.targets)}")


if __name__ == "__main__":
    main()
