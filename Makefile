# Every target sets up what it needs, in .venv. `make run ARGS="experiment=vec_add"` runs another sweep.
PYTHON ?= python3
VENV ?= .venv
ARGS ?= experiment=mhc_post_sweep
JOBS ?= $(shell nproc)

PY := $(VENV)/bin/python
PIP := $(PY) -m pip install --quiet
CMAKE := $(VENV)/bin/cmake
CTEST := $(VENV)/bin/ctest --output-on-failure --parallel $(JOBS) --test-dir
SITE = $(shell $(PY) -c "import sysconfig; print(sysconfig.get_path('platlib'))")
NATIVE := $(shell find native -type f)
# The libraries, their tests and the sanitizer builds are all configured alike.
CONFIGURE = $(CMAKE) -S native -DPython_EXECUTABLE=$(abspath $(PY)) -DRUNNER_TESTS=ON -DRUNNER_WERROR=ON

.PHONY: run test test-slow lint test-native sanitize test-arm test-slurm cuda gpu bench wheel clean

run: $(VENV)/.runner
	$(PY) -m runner $(ARGS)

test: $(VENV)/.test
	$(PY) -m pytest --numprocesses $(JOBS) --dist loadfile

test-slow: $(VENV)/.test
	$(PY) -m pytest -m slow

lint: $(VENV)/.lint $(VENV)/.test
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	@# -S leaves out the editable install, under which the whole checkout would count as the package.
	PYTHONPATH=$(SITE) $(PY) -S $(VENV)/bin/lint-imports --no-cache

test-native: $(VENV)/.test
	$(CONFIGURE) -B build/native
	$(CMAKE) --build build/native --parallel $(JOBS)
	$(CTEST) build/native

sanitize: sanitize-address sanitize-thread

sanitize-%: $(VENV)/.test
	$(CONFIGURE) -B build/$* -DRUNNER_SANITIZE=$*
	$(CMAKE) --build build/$* --parallel $(JOBS)
	$(CTEST) build/$*

# Needs Debian's g++-aarch64-linux-gnu and qemu-user.
test-arm: $(VENV)/.test
	$(PIP) --upgrade --no-deps --only-binary :all: --platform manylinux2014_aarch64 \
		--platform manylinux_2_28_aarch64 --target build/arm-blas scipy-openblas32
	$(CONFIGURE) -B build/arm --toolchain $(CURDIR)/native/cmake/aarch64.cmake \
		-DRUNNER_BLAS_LIBRARY=$(CURDIR)/build/arm-blas/scipy_openblas32/lib/libscipy_openblas.so
	$(CMAKE) --build build/arm --parallel $(JOBS)
	$(CTEST) build/arm

# Needs root, and Debian's slurm-wlm and munge.
test-slurm: $(VENV)/.test
	tests/slurm/with_slurm.sh $(PY) -m pytest tests/slurm

# Needs nvcc.
cuda: $(VENV)/.test
	$(CMAKE) -S native/kernels/cuda -B build/cuda $(CUDA_FLAGS)
	$(CMAKE) --build build/cuda --parallel $(JOBS)
	$(CMAKE) --install build/cuda --prefix $(SITE)

# Needs an NVIDIA GPU.
gpu: cuda $(VENV)/.bench
	$(PY) -m pytest tests/gpu --require-gpu
	$(PY) -m tests.bench.bench_gpu

bench: $(VENV)/.bench $(if $(RELEASE_PYTHON),,build/release/.installed)
	$(PY) -m tests.bench $(ONLY)

# The first release, as the benchmarks' peer for start-up. RELEASE_PYTHON names one that is installed already.
build/release/.installed:
	mkdir -p build/release/source
	git archive 15c5b57 | tar -x -C build/release/source
	$(PYTHON) -m venv build/release/venv
	build/release/venv/bin/pip install --quiet build/release/source
	@touch $@

wheel: $(PY)
	$(PY) -m pip wheel --no-deps --wheel-dir dist .

clean:
	rm -rf $(VENV) build dist

$(PY):
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade pip

# Editable, so only a change to the native code or the dependencies installs again.
$(VENV)/.runner: pyproject.toml $(NATIVE) | $(PY)
	@echo "Installing the runner into $(VENV); the native libraries take a minute or two to compile."
	$(PIP) --editable .
	@$(PY) -m compileall -q runner
	@touch $@

# The requirements of one extra, without building the package again.
$(VENV)/.test $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: $(VENV)/.runner
	$(PY) -c "from importlib.metadata import requires; print(*(line.split(';')[0] for line in \
		requires('ascend-op-runner') if line.endswith('extra == \"$*\"')), sep='\n')" > $@.txt
	$(PIP) --requirement $@.txt
	@touch $@
