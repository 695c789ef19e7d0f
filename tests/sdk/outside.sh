#!/bin/sh
# outside.sh STEP: does what the author of a backend or of a C program does, with nothing but an
# installed nnrun.
# CMakeLists.txt sets the variables in capitals.
set -eu
prefix=$WORK/prefix
export NNRUN_CACHE_DIR=

skip() {
  echo "skipped: $1"
  exit 77
}

# train BACKEND RUN
train() {
  "$prefix/bin/nnrun" "$WORK/job.toml" --set train.epochs=2 --backend="$1" --out="$2" --overwrite
}

# trains_like_reference BACKEND FOLDER
trains_like_reference() {
  echo "no library" >"$2/nnrun-broken.so"
  export NNRUN_PLUGIN_PATH="$2"
  "$prefix/bin/nnrun" backends | grep -F "($2/nnrun-$1.so)"
  train "$1" "$2/run"
  cmp "$WORK/reference/model.safetensors" "$2/run/model.safetensors"
}

# build_with_cmake SOURCES NAME OPTION: builds a copy, so that no relative path reaches into the tree.
build_with_cmake() {
  rm -rf "${WORK:?}/$2"
  cp -R "$1" "$WORK/$2"
  "$CMAKE" -S "$WORK/$2" -B "$WORK/$2/build" -DCMAKE_PREFIX_PATH="$prefix" "$3" \
    -DCMAKE_UNITY_BUILD="$UNITY" -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
  "$CMAKE" --build "$WORK/$2/build" --parallel 2
}

installation() {
  rm -rf "$WORK"
  # Moved afterwards, since nothing installed may depend on its first place.
  "$CMAKE" --install "$BUILD" --prefix "$WORK/first"
  mv "$WORK/first" "$prefix"
  cp "$SOURCE/examples/three-devices/job.toml" "$WORK"
  "$PYTHON" "$SOURCE/examples/three-devices/generate.py" "$WORK"
  train reference "$WORK/reference"
}

example_with_cmake() {
  build_with_cmake "$prefix/share/nnrun/example" example -DCMAKE_BUILD_TYPE=Release
  "$CTEST" --test-dir "$WORK/example/build" --output-on-failure --no-tests=error
  trains_like_reference example "$WORK/example/build"
}

example_with_pkg_config() {
  command -v pkg-config >/dev/null || skip "there is no pkg-config"
  mkdir -p "$WORK/plain"
  # From here the paths are relative, and so have no blanks.
  cd "$prefix"
  flags=$(PKG_CONFIG_PATH=$LIBDIR/pkgconfig pkg-config --cflags --libs nnrun-sdk)
  "$CC" -O2 -shared -fPIC share/nnrun/example/plugin.c $flags -o "$WORK/plain/nnrun-example.so"
  trains_like_reference example "$WORK/plain"
}

cpu() {
  [ -e "$prefix/lib/nnrun/nnrun-cpu.so" ] || skip "the cpu backend wasn't built"
  build_with_cmake "$SOURCE/plugins/cpu" cpu -DCMAKE_CXX_FLAGS_RELEASE=-O1
  trains_like_reference cpu "$WORK/cpu/build"
}

# runs_the_library_example FOLDER
runs_the_library_example() {
  cd "$1"
  ./fit >printed
  sum=$(sha256sum <sine.safetensors)
  grep -F "fingerprint ${sum%% *}" printed
  grep -E '^sin\(1\) is about 0\.8[345]' printed
}

library_with_cmake() {
  build_with_cmake "$prefix/$DOCDIR/examples/c-library" fit -DCMAKE_BUILD_TYPE=Release
  runs_the_library_example "$WORK/fit/build"
}

library_with_pkg_config() {
  command -v pkg-config >/dev/null || skip "there is no pkg-config"
  mkdir -p "$WORK/plain_fit"
  cd "$prefix"
  flags=$(PKG_CONFIG_PATH=lib/pkgconfig pkg-config --cflags --libs nnrun)
  "$CC" -std=c99 -Wall -Wpedantic -Werror "$DOCDIR/examples/c-library/fit.c" $flags -lm \
    -o "$WORK/plain_fit/fit"
  export LD_LIBRARY_PATH="$prefix/lib"
  runs_the_library_example "$WORK/plain_fit"
}

[ -x "$PYTHON" ] || skip "there is no python3 to write the example's data"
"$1"
