.PHONY: test test-some demo test-gpu test-hipcc test-emacs bench bench-gpu fuzz lint tools reference screenshot extension dist

# In code from CUDA 13, cuda-gdb 12.4 reads no references or predicates, and warns of the ABI where the last wants no note.
BEYOND_12_4 := references_and_hidden_names arrays_of_arrays_and_structs both_ways_agree_on_every_type \
	both_ways_agree_in_the_other_dumps listings_cover_the_wave pointers_and_indices_are_followed \
	a_listed_variable_is_not_its_namesake an_idle_gpu_stands_out

# Everything that needs no GPU. The build comes first because the tests run its programs.
test: tools
	cargo build --workspace
	cargo test --workspace
	GPUSAN_CUDA_GDB_RELEASE=12.9 cargo test --workspace --test behaviour dump
	GPUSAN_CUDA_GDB_RELEASE=12.4 cargo test --workspace --test behaviour dump -- $(BEYOND_12_4:%=--skip %)
	scripts/extension.sh test

# The unit and behaviour tests whose names hold a word of ONLY, as in `make test-some ONLY=rocgdb::target_id`.
test-some: tools
	$(if $(ONLY),,$(error name some tests, as in `make test-some ONLY=waves::stand_in`))
	cargo build --workspace
	cargo test --workspace --lib --test behaviour -- $(ONLY)

# Opens a bundled GPU core dump and prints what an editor would show. Needs no GPU.
demo:
	scripts/tools.sh demo
	cargo build -p gpusan-dap
	cargo run -p gpusan-dap-tests --bin demo

# Live tests on ROCgdb or cuda-gdb, whichever is on PATH. VENDOR=amd or VENDOR=nvidia chooses.
test-gpu: tools
	cargo build --workspace
	scripts/test-gpu.sh $(VENDOR)

# Builds the kernels with a real hipcc, which it installs on Debian 12. Needs no GPU.
test-hipcc: tools
	scripts/tools.sh hipcc
	cargo build --workspace
	cargo test --workspace --test behaviour -- --ignored hipcc

# Drives a real Emacs with the real dape, which it installs on Debian. Needs no GPU.
test-emacs: tools
	scripts/tools.sh emacs
	cargo build --workspace
	cargo test --workspace --test editors -- --ignored emacs

# The table of docs/performance.md. Run it on an idle machine.
bench:
	scripts/tools.sh bench
	cargo build --release --workspace
	target/release/bench $(PARTS)

# The rows that need an NVIDIA GPU with room for 8,000 warps, PyTorch and Triton.
bench-gpu:
	$(MAKE) bench PARTS=live

FUZZ := PROPTEST_RNG_SEED=$(shell date +%s) PROPTEST_CASES=4000

# The property tests, at length and with a new seed, which the command shows.
fuzz:
	$(FUZZ) cargo test --workspace --lib -- wire::framing console::grammar model::expression parse::summary_tests bits::
	$(FUZZ) cargo test --workspace --test properties
	$(FUZZ) cargo test --workspace --test behaviour -- properties:: find_is_c

lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- --deny warnings
	scripts/extension.sh lint

# Debuggers, editors and the protocol's schema, installed in the user's cache.
tools:
	scripts/tools.sh

# Writes the launch keys into docs/launch.md and the extension's manifest.
reference:
	GPUSAN_UPDATE_REFERENCE=1 cargo test -p gpusan-dap --lib launch::reference

# Takes the pictures in docs/images, in a real VS Code. Needs Chromium.
screenshot:
	cargo build --workspace
	scripts/extension.sh screenshot

# The VS Code extension for this machine, with the adapter in it.
extension:
	cargo build --release -p gpusan-dap
	scripts/package-extension.sh target/release/gpusan-dap target/gpusan-dap.vsix

# A static binary with shell completions, and the extension and the wheels that hold it, in target/dist.
dist:
	scripts/dist.sh
