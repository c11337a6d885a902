# The jobs of ./dev that build for other systems and other Pythons. ./dev sources this file.

emulate() {
  qemu-x86_64 -cpu Nehalem "$(command -v python)" -m pytest -q \
    tests/test_{hard_cases,line,eigh,york,robust,neighbors,moments,pickles}.py
  build_library aarch64 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
  qemu-aarch64 -L /usr/aarch64-linux-gnu build/aarch64/tests/core/core_tests
}

cross() {
  local target
  for target in aarch64-macos x86_64-linux-musl; do
    build_library "$target" --toolchain "$root/cmake/zig.cmake" -DZIG_TARGET="$target"
  done
  build/x86_64-linux-musl/tests/core/core_tests
}

# OpenCV, Polars and lazrs have no wheels for a free-threaded Python, and their tests skip there.
install_test_libraries() {
  python -m pip install --quiet --group build laspy pytest-benchmark
  python - <<'END' | xargs -d '\n' python -m pip install --quiet --prefer-binary
import tomllib
groups = tomllib.load(open("pyproject.toml", "rb"))["dependency-groups"]
names = [name for name in groups["peers"] + groups["test"] if isinstance(name, str)]
apart = "opencv", "polars", "laspy", "scikit-image"
print(*(name for name in names if not name.startswith(apart)), sep="\n")
END
  python -m pip install --quiet --only-binary :all: "scikit-image>=0.26"  # for 3.15, a pre-release
  python -m pip install --quiet --only-binary :all: opencv-python-headless polars lazrs || true
}

# One build folder and one xsimd serve them all, so only the bindings are compiled again.
pythons() {
  local given xsimd
  xsimd=$(python -c "import pythran; print(pythran.__path__[0])")
  for given in "$@"; do (
    "$given" -VV
    "$given" -m venv --clear build/pythons/venv >/dev/null
    export PATH="$root/build/pythons/venv/bin:$PATH"
    install_test_libraries
    rm -f build/pythons/build/CMakeCache.txt
    install pythons/build -Ccmake.define.FITLINE_XSIMD_DIR="$xsimd"
    # Some of the tests' libraries would turn the lock back on.
    [[ $(python -VV) != *free-threading* ]] || export PYTHON_GIL=0
    quick_tests
  ) done
}

windows() {
  local prefix=$root/build/windows/python site=$root/build/windows/site
  local pip=(python -m pip install --quiet --platform win_amd64 --python-version 3.14
    --only-binary :all: --target "$site")
  [ -d "$prefix" ] || micromamba create -qy -p "$prefix" --platform win-64 -c conda-forge python=3.14
  rm -f "$prefix/DLLs/_wmi.pyd"  # it crashes on Wine 8, and Python does without it
  [ -d "$site" ] || "${pip[@]}" --group test narwhals colorama tzdata
  python-zig cc -target x86_64-windows-gnu -shared tools/process_prng.c \
    -o "$prefix/bcryptprimitives.dll"

  rm -f build/windows/fitline-*.whl
  python -m pip wheel --quiet --no-build-isolation --no-deps -w build/windows . \
    -Cbuild-dir=build/windows/build -Cwheel.tags=cp314-cp314-win_amd64 -Cinstall.strip=false \
    -Ccmake.python-hints=false -Ccmake.toolchain-file="$root/cmake/zig.cmake" \
    -Ccmake.define.{ZIG_TARGET=x86_64-windows-gnu,FITLINE_WERROR="${FITLINE_WERROR:-OFF}"} \
    -Ccmake.define.Python_EXECUTABLE="$(command -v python)" \
    -Ccmake.define.Python_INCLUDE_DIR="$prefix/include" \
    -Ccmake.define.Python_LIBRARY="$prefix/libs/python314.lib" \
    -Ccmake.define.Python_NumPy_INCLUDE_DIR="$site/numpy/_core/include" \
    -Ccmake.define.{PYBIND11_USE_CROSSCOMPILING=ON,PYTHON_MODULE_EXTENSION=.cp314-win_amd64.pyd}
  "${pip[@]}" --no-deps --upgrade build/windows/fitline-*.whl

  WINEPREFIX=$root/build/windows/wine WINEDEBUG=-all WINEDLLOVERRIDES=ucrtbase=n \
    WINEPATH=$prefix/Library/bin PYTHONPATH=$site \
    wine "$prefix/python.exe" -m pytest -q -m "not slow" "$@" </dev/null 2>&1 | cat
}
