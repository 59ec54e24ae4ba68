//! A terminal of the editor's, for a program that reads input.
//!
//! The editor runs this executable there. It makes a new terminal, tells the session its path, and copies between the
//! two. The program could not take over the editor's own, which belongs to a shell, and so would miss Ctrl-C.

use crate::Result;
use crate::os::pty::{Pty, copy_size};
use crate::os::streams::{copy, read_line};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use tokio::io::BufReader;
use tokio::net::{UnixListener, UnixStream};

/// Under the 20 s after which Helix gives up on the launch.
const OPEN_TIMEOUT: Duration = Duration::from_secs(15);

/// The terminal stays until this is dropped and the program has ended.
pub struct Window {
    pub path: PathBuf,
    _lender: BufReader<UnixStream>,
}

impl Window {
    /// `run` has the editor run a command line in a terminal.
    pub async fn open(run: impl AsyncFnOnce(Vec<String>) -> Result<()>) -> Result<Self> {
        let failed = |cause: io::Error| error!("{cause}");
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("gpusan-dap").permissions(private).tempdir().map_err(failed)?;
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket).map_err(failed)?;
        let own = std::env::current_exe().map_err(failed)?;
        let command = [&own, Path::new("--lend-terminal"), &socket].map(|word| word.to_string_lossy().into_owned());
        let lent = async {
            let mut lender = BufReader::new(listener.accept().await.map_err(failed)?.0);
            let path = read_line(&mut lender, 256).await.ok_or_else(|| error!("it closed at once"))?;
            Ok(Self { path: String::from_utf8_lossy(&path).into_owned().into(), _lender: lender })
        };
        // Some editors answer only when the command has ended.
        let opened = async {
            tokio::select! {
                Err(cause) = run(command.into()) => Err(cause),
                window = lent => window,
            }
        };
        let late = |_| error!("it did not open within {} s", OPEN_TIMEOUT.as_secs());
        tokio::time::timeout(OPEN_TIMEOUT, opened).await.map_err(late)?
    }
}

/// The command that runs in the editor's terminal.
pub fn lend_terminal(socket: &Path) -> ExitCode {
    let modes = tcgetattr(io::stdin()).ok();
    if let Some(mut raw) = modes.clone() {
        cfmakeraw(&mut raw);
        let _ = tcsetattr(io::stdin(), SetArg::TCSANOW, &raw);
    }
    let result = relay(socket);
    let _ = modes.map(|modes| tcsetattr(io::stdin(), SetArg::TCSADRAIN, &modes));
    result.map(|()| ExitCode::SUCCESS).unwrap_or_else(|cause| {
        eprintln!("gpusan-dap: cannot give this terminal to the program: {cause}");
        ExitCode::from(2)
    })
}

fn relay(socket: &Path) -> io::Result<()> {
    let Pty { mut master, slave, path } = Pty::open()?;
    let resized = SigSet::from(Signal::SIGWINCH);
    resized.thread_block()?;
    let (sized, keys) = (master.try_clone()?, master.try_clone()?);
    copy_size(&sized);
    let mut session = std::os::unix::net::UnixStream::connect(socket)?;
    writeln!(session, "{}", path.display())?;
    std::thread::spawn(move || {
        while resized.wait().is_ok() {
            copy_size(&sized);
        }
    });
    std::thread::spawn(move || copy(io::stdin(), keys));
    std::thread::spawn(move || {
        let _ = session.read(&mut [0]);
        drop(slave);
    });
    copy(&mut master, io::stdout());
    Ok(())
}
