#!/usr/bin/env bash
# Builds nnrun, reference and cpu for arm64 in build-arm64, and holds them, under qemu-user, to the
# fingerprints and answers that were recorded on x86-64. `./dev arm64` installs the tools and passes
# the names of the libraries' packages.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$PWD/build-arm64
sysroot=$build/sysroot

# apt works in a folder of its own, so the system's packages and architectures stay as they are.
unpack_libraries() {
  local apt=$build/apt package link
  local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o APT::Sandbox::User="$(id -un)" -o Dir::State="$apt" -o Dir::State::status="$apt/status"
    -o Dir::Cache="$apt")
  rm -rf "$apt" "$sysroot"
  mkdir -p "$apt/lists/partial" "$apt/archives/partial"
  touch "$apt/status"
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --download-only --no-install-recommends "$@" >/dev/null
  for package in "$apt"/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
  find "$sysroot" -type l -lname '/*' | while read -r link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
  done
  rm -rf "$apt"
  echo "$*" >"$sysroot/packages"
}

[[ -f $sysroot/packages && $(<"$sysroot/packages") == "$*" ]] || unpack_libraries "$@"
# shellcheck disable=SC2086
cmake -S . -B "$build" -G Ninja --toolchain tests/arm64/toolchain.cmake -DSYSROOT="$sysroot" \
  -DNNRUN_TESTS=OFF -DCMAKE_DISABLE_FIND_PACKAGE_{CUDAToolkit,MPI}=ON \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 ${CMAKE_ARGS:-} >/dev/null
cmake --build "$build" --target nnrun nnrun_reference nnrun_cpu

# emulate PROGRAM SCRIPT
emulate() {
  printf '#!/usr/bin/env bash\nexec qemu-aarch64 -L %q %q "$@"\n' "$sysroot" "$1" >"$2"
  chmod +x "$2"
}

# qemu doesn't follow into a program that nnrun starts, so a copy of nnrun gets a script for it.
copy=$build/emulated
mkdir -p "$copy/bin" "$copy/lib/nnrun"
cp "$build/bin/nnrun" "$copy/bin"
cp "$build"/lib/nnrun/*.so "$copy/lib/nnrun"
emulate "$build/lib/nnrun/survey-plugin" "$copy/lib/nnrun/survey-plugin"
emulate "$copy/bin/nnrun" "$build/nnrun"
"$build/nnrun" backends
NNRUN=$build/nnrun /usr/bin/python3 -B tests/e2e/run.py tests/compatibility/test_stored_runs.py
