fn main() -> std::process::ExitCode {
    gpusan_dap::main()
}
