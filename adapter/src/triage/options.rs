//! The command line of `triage`.

use crate::capture::Settings;
use crate::jit::Mode;
use crate::launch::{Config, Debuggee, Sanitizer, Words};
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::time::Duration;

const INPUT: &str = "/proc/self/fd/0";

#[derive(clap::Args)]
#[command(override_usage = "gpusan-dap triage [OPTIONS] --core FILE [PROGRAM]\n       \
                            gpusan-dap triage [OPTIONS] -- PROGRAM [ARGS]...\n       \
                            gpusan-dap triage [OPTIONS] --capture -- COMMAND [ARGS]...\n       \
                            gpusan-dap triage [OPTIONS] --pid PID")]
pub struct Options {
    /// A core dump to open, or a folder of them. Repeat it for one report on several. A dump of a host process also
    /// needs its PROGRAM.
    #[arg(long, value_name = "FILE")]
    pub core: Vec<PathBuf>,
    /// Run a whole job with no debugger, and report from the dumps of its processes at a fault, a timeout or a signal.
    #[arg(long, conflicts_with_all = ["core", "pid", "sanitizer", "precise_memory"])]
    pub capture: bool,
    /// Keep the job's dumps in a private folder under this one. By default, under TMPDIR.
    #[arg(long, value_name = "FOLDER", requires = "capture")]
    dumps: Option<PathBuf>,
    /// Put the GPU's memory in the job's dumps. Each is then as large as what its process has allocated.
    #[arg(long, requires = "capture")]
    full_dumps: bool,
    /// Give up on the job's dumps when none has begun or grown for TIME.
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "30s", requires = "capture")]
    pub dump_timeout: Duration,
    /// Report where a running process is, and leave it running. It can be repeated.
    #[arg(long, value_name = "PID", conflicts_with_all = ["core", "command", "timeout", "sanitizer", "precise_memory"])]
    pub pid: Vec<u32>,
    /// A debug console command to run where the program has stopped, such as `lanes gid`. It can be repeated.
    #[arg(long, value_name = "LINE", allow_hyphen_values = true)]
    pub eval: Vec<String>,
    /// The debugger. By default, the one that fits the program or the dump.
    #[arg(long, value_name = "PATH")]
    debugger: Option<PathBuf>,
    /// Print JSON. Without --output, the program's standard output then goes to standard error.
    #[arg(long)]
    pub json: bool,
    /// Treat the program as hung after TIME, and show where its warps or wavefronts wait: 90, 2.5s, 10m or 1h.
    #[arg(long, value_name = "TIME", value_parser = duration, conflicts_with = "core")]
    pub timeout: Option<Duration>,
    /// Write the report to a file. %r is the rank, %h the host and %p the process. Each rank gets a file of its own.
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<String>,
    /// Make ROCgdb stop at the exact access that faults. Kernels run much slower.
    #[arg(long, conflicts_with = "core")]
    precise_memory: bool,
    /// Run the program under the vendor's sanitizer first: memcheck, racecheck, initcheck or synccheck. `off` ignores a
    /// sanitizer that is built into the program.
    #[arg(long, value_name = "CHECK", conflicts_with = "core")]
    sanitizer: Option<Sanitizer>,
    /// The program and its arguments.
    #[arg(value_name = "PROGRAM", required_unless_present_any = ["core", "pid"])]
    command: Vec<String>,
}

impl Options {
    /// What to debug, unless the report is on a job's processes.
    pub fn only_debuggee(&self) -> Option<Debuggee> {
        match &self.core[..] {
            _ if self.capture || !self.pid.is_empty() => None,
            [] => Some(Debuggee::Program),
            [dump] if !dump.is_dir() => Some(Debuggee::Dump(dump.clone())),
            _ => None,
        }
    }

    pub fn capture_settings(&self) -> Settings {
        Settings {
            command: self.command.clone(),
            parent_folder: self.dumps.clone(),
            is_full: self.full_dumps,
            reserves_stdout: self.reserves_stdout(),
        }
    }

    pub fn reserves_stdout(&self) -> bool {
        self.json && self.output.is_none()
    }

    pub fn config(&self, debuggee: Debuggee) -> Config {
        let runs = debuggee == Debuggee::Program;
        Config {
            program: self.command.first().filter(|_| !self.capture).map(PathBuf::from),
            arguments: Words(self.command.iter().skip(1).cloned().collect()),
            stop_at_connect: matches!(debuggee, Debuggee::Process(_)),
            debugger_path: self.debugger.clone(),
            precise_memory: self.precise_memory,
            sanitizer: self.sanitizer,
            // Only a file can be read by both runs.
            stdin_file: self.runs_twice().then(input_file).flatten(),
            // The job is to run as it would have, but for its faults.
            runtime_sources: if matches!(debuggee, Debuggee::Dump(_)) { Mode::Auto } else { Mode::OnlyFaults },
            // cuda-gdb then warns of each call that fails, and goes on.
            on_api_error: runs.then(|| "ignore".into()),
            debuggee,
            ..Config::default()
        }
    }

    /// Whether a vendor's sanitizer runs the program before the debugger does.
    pub fn runs_twice(&self) -> bool {
        self.sanitizer.and_then(Sanitizer::external_check).is_some()
    }

    /// Whether that run lacks input which the other has.
    pub fn checks_without_input(&self) -> bool {
        self.runs_twice() && std::fs::metadata(INPUT).is_ok_and(|input| input.file_type().is_fifo())
    }

    pub fn output_file(&self, rank: Option<u32>, host: &str) -> Option<PathBuf> {
        // Slurm calls the batch script itself rank 0, outside any step.
        let is_set = |name| std::env::var_os(name).is_some();
        let is_alone = rank == Some(0)
            && is_set("SLURM_JOB_ID")
            && !is_set("SLURM_STEP_ID")
            && !is_set("PMI_RANK")
            && !is_set("PMIX_RANK");
        Some(file_name(self.output.as_ref()?, rank.filter(|_| !is_alone), host))
    }
}

fn input_file() -> Option<PathBuf> {
    std::fs::canonicalize(INPUT).ok().filter(|file| file.is_file())
}

fn file_name(pattern: &str, rank: Option<u32>, host: &str) -> PathBuf {
    let fill = |part: &str| {
        let part = part.replace("%r", &rank.unwrap_or(0).to_string());
        part.replace("%p", &std::process::id().to_string()).replace("%h", host)
    };
    let path = PathBuf::from(pattern.split("%%").map(fill).collect::<Vec<_>>().join("%"));
    let names_rank = pattern.split("%%").any(|part| part.contains("%r"));
    match rank.filter(|_| !names_rank && !path.starts_with("/dev")) {
        _ if path.is_dir() => path.join(format!("triage.{}", rank.unwrap_or(0))),
        Some(rank) => match path.extension() {
            Some(extension) => path.with_extension(format!("{rank}.{}", extension.display())),
            None => path.with_extension(rank.to_string()),
        },
        None => path,
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let with_unit = if text.ends_with(|last: char| last.is_ascii_digit()) { format!("{text}s") } else { text.into() };
    let duration = humantime::parse_duration(&with_unit).ok();
    duration.filter(|duration| !duration.is_zero()).ok_or("give a time above zero, such as 90, 2.5s, 10m or 1h".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_never_share_a_file() {
        let name = |pattern, rank| file_name(pattern, rank, "n7").display().to_string();
        assert_eq!(name("t-%h-%r.json", Some(3)), "t-n7-3.json");
        assert_eq!([name("t.json", Some(3)), name("t", Some(3)), name("t.json", None)], ["t.3.json", "t.3", "t.json"]);
        assert_eq!(name("100%%r", Some(3)), "100%r.3");
    }

    #[test]
    fn a_time_has_a_unit_or_is_in_seconds() {
        let seconds = |text| duration(text).ok().map(|time| time.as_secs_f64());
        assert_eq!(["90", "2.5s", "10m", "1h", "500ms"].map(seconds), [90.0, 2.5, 600.0, 3600.0, 0.5].map(Some));
        assert_eq!(["0", "-1", "soon", "inf", "NaN", ""].map(seconds), [None; 6]);
    }
}
