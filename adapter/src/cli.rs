//! The command line.

use clap::Parser;
use std::process::ExitCode;

/// A Debug Adapter Protocol server for GPU kernels: every lane, its registers and local memory.
#[derive(Parser)]
#[command(name = "gpusan-dap", version)]
struct Arguments {
    /// Serve DAP on standard input and output. This is the default.
    #[arg(long)]
    stdio: bool,
}

/// Runs `gpusan-dap` with this process's arguments.
pub fn main() -> ExitCode {
    Arguments::parse();
    block_on(crate::session::serve())
}

fn block_on(task: impl Future<Output = ExitCode>) -> ExitCode {
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let code = tokio::task::LocalSet::new().block_on(&runtime, task);
            // A read of standard input cannot be cancelled, so do not wait for it.
            runtime.shutdown_background();
            code
        }
        Err(cause) => {
            eprintln!("gpusan-dap: cannot start: {cause}");
            ExitCode::from(2)
        }
    }
}
