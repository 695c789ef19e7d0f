#!/usr/bin/env bash
# Builds everything in build-conda with conda-forge's current compiler and libraries, and runs the
# quick tests. It installs nothing outside that folder. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$PWD/build-conda
prefix=$build/env
conda=${CONDA:-micromamba}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

packages=(
  c-compiler cxx-compiler cmake ninja cli11 fast_float fmt howardhinnant_date libboost-devel libhwy
  cereal libutf8proc libzip mpfr nlohmann_json openssl pugixml tbb-devel tomlplusplus xbyak zlib
  libmatio ocl-icd opencl-headers openmpi
  gmock gtest rapidcheck numpy onnx onnxruntime openpyxl pytest python safetensors scipy)
# The unit tests, the stored runs, and the tests of what each optional library does.
quick='^([a-z_]+\.[A-Z]|compatibility\.|cpu\.|e2e\.(train|files|export_onnx|several_devices|hung_ranks)$)'

in_environment() { "$conda" run -p "$prefix" "$@"; }

if ! command -v "$conda" >/dev/null; then
  echo "$conda was not found. Install it, or set CONDA to mamba or conda." >&2
  exit 2
fi
[[ -d $prefix ]] || "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "${packages[@]}"

in_environment cmake -S . -B "$build" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
  -DNNRUN_PYTHON="$prefix/bin/python" | sed -n 's/^-- \(Leaving out\)/\1/p'
in_environment cmake --build "$build" --parallel "$jobs"
in_environment ctest --test-dir "$build" --parallel "$jobs" --output-on-failure --no-tests=error \
  -R "$quick" "$@"
