.PHONY: fuzz test demo test-gpu lint tools reference extension

# Everything that needs no GPU. The build comes first because the tests run its programs.
test: tools
	cargo build --workspace
	cargo test --workspace

# Opens a bundled GPU core dump and prints what an editor would show. Needs no GPU.
demo:
	scripts/tools.sh demo
	cargo build -p gpusan-dap
	cargo run -p gpusan-dap-tests --bin demo

# Live tests, one at a time because a stopped kernel holds the whole GPU.
test-gpu: tools
	cargo build --workspace
	cargo test -p gpusan-dap-tests --test behaviour -- --ignored gpu --test-threads 1

FUZZ := PROPTEST_RNG_SEED=$(shell date +%s) PROPTEST_CASES=4000

# The property tests, at length and with a new seed, which the command shows.
fuzz:
	$(FUZZ) cargo test --workspace --lib -- wire::framing console::grammar
	$(FUZZ) cargo test --workspace --test properties

lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- --deny warnings

# Debuggers and the protocol's schema, installed in the user's cache.
tools:
	scripts/tools.sh

# Writes the launch keys into docs/launch.md and the extension's manifest.
reference:
	GPUSAN_UPDATE_REFERENCE=1 cargo test -p gpusan-dap --lib launch::reference

# The VS Code extension, with the adapter in it. Needs npx.
extension:
	cargo build --release -p gpusan-dap
	scripts/package-extension.sh target/release/gpusan-dap target/gpusan-dap.vsix
