//! `doctor --self-test`: debugs bundled kernels through the adapter, and compares with known answers.

mod answers;
mod build;
mod client;
mod emulator;
mod pitfalls;
mod recording;

use super::machine::Machine;
use super::{Check, Options, Vendor, amd, debuggers, nvidia};
use crate::Result;
use crate::vendor::debugger_name;
use build::{Built, Compiler, LANES, PITFALLS, RUN_TIME, Sample};
use client::Client;
use emulator::Emulator;
use pitfalls::Pitfall;
use recording::Scrubber;
use serde_json::json;
use std::path::{Path, PathBuf};

const DEFAULT_RECORDING: &str = "gpusan-self-test.mi";
const REPORT_IT: &str = "Run `gpusan-dap doctor`. If it finds no problem, report this with the recording.";

pub async fn run(machine: &Machine, options: &Options) -> Vec<Check> {
    let mut test = match SelfTest::prepare(machine, options).await {
        Ok(test) => test,
        Err(failure) => return vec![failure],
    };
    test.debug_kernel().await;
    test.debug_run_time_source().await;
    if test.compiler.vendor == Vendor::Amd {
        test.debug_pitfalls().await;
    }
    test.save(options.recording.as_deref().unwrap_or(Path::new(DEFAULT_RECORDING)));
    test.checks
}

struct SelfTest {
    debugger: PathBuf,
    debuggers_variables: Vec<(String, String)>,
    compiler: Compiler,
    /// Without links, as debuggers print it.
    folder: PathBuf,
    _temporary: tempfile::TempDir,
    checks: Vec<Check>,
}

impl SelfTest {
    async fn prepare(machine: &Machine, options: &Options) -> Result<Self, Check> {
        let debugger = match &options.debugger {
            Some(named) => locate("debugger", named)?,
            None => find_debugger(machine)?,
        };
        let emulator = Emulator::of(&debugger)?;
        let debuggers_variables = Vec::from_iter(emulator.as_ref().map(Emulator::variable));
        let greeting = debuggers::greet(&debugger, &debuggers_variables)
            .await
            .map_err(|cause| debuggers::does_not_start(machine, "debugger", &cause.to_string(), true))?;
        let unfit = |why| Check::fail("debugger", why, "Name ROCgdb or cuda-gdb with --debugger.");
        let vendor = match greeting.vendor {
            None if greeting.sees_waves => {
                return Err(unfit(format!("{} cannot read a kernel's variables", debugger.display())));
            }
            None => return Err(unfit(format!("{} has no GPU commands", debugger.display()))),
            Some(Vendor::Intel) => return Err(unfit("the self-test has no kernels for Intel's GPUs".into())),
            Some(vendor) => vendor,
        };
        // An older ROCm on PATH may not know the emulated GPU.
        let beside = emulator.as_ref().and_then(|_| compiler_beside(&debugger));
        let path = match (&options.compiler, beside) {
            (Some(named), _) => locate("compiler", named)?,
            (None, Some(beside)) => beside,
            (None, None) => find_compiler(machine, vendor)?,
        };
        let mut amd_targets = emulator.as_ref().map_or_else(|| amd::gpus(machine), |it| vec![it.target.clone()]);
        amd_targets.sort();
        amd_targets.dedup();
        let no_folder = |cause| {
            Check::fail(
                "folder",
                format!("cannot make a temporary folder: {cause}"),
                "Set TMPDIR to a writable folder.",
            )
        };
        let _temporary = tempfile::Builder::new().prefix("gpusan-self-test-").tempdir().map_err(no_folder)?;
        let folder = _temporary.path().canonicalize().map_err(no_folder)?;
        let mut checks = vec![Check::ok("debugger", format!("{}: {}", debugger.display(), greeting.version))];
        checks.extend(emulator.as_ref().map(Emulator::check));
        Ok(Self {
            debugger,
            debuggers_variables,
            compiler: Compiler { path, vendor, amd_targets },
            folder,
            _temporary,
            checks,
        })
    }

    /// Whether it passed.
    fn note(&mut self, name: &str, outcome: Result<String>) -> bool {
        let has_passed = outcome.is_ok();
        self.checks.push(match outcome {
            Ok(seen) => Check::ok(name, seen),
            Err(cause) => Check::fail(name, cause.to_string(), REPORT_IT),
        });
        has_passed
    }

    fn skip(&mut self, names: &[&str], why: &str) {
        self.checks.extend(names.iter().map(|name| Check::skip(name, why)));
    }

    async fn build(&mut self, name: &str, sample: &Sample) -> Option<Built> {
        let built = self.compiler.build(sample, &self.folder).await;
        self.checks.push(match &built {
            Ok(_) => Check::ok(name, format!("{} built `{}`", self.compiler.path.display(), sample.name)),
            Err(cause) => Check::fail(
                name,
                cause.to_string(),
                "Fix the compiler's installation, or name another with --compiler.",
            ),
        });
        built.ok()
    }

    async fn launch(&self, built: &Built, arguments: &[&str]) -> Result<Client> {
        let mut client = Client::start(&self.folder, &self.debuggers_variables)?;
        let editor = json!({"adapterID": "gpusan-gdb", "clientID": "self-test", "linesStartAt1": true, "columnsStartAt1": true, "pathFormat": "path", "supportsMemoryReferences": true});
        let log = built.program.with_extension("log");
        let launch = json!({"program": built.program, "args": arguments, "cwd": self.folder, "miDebuggerPath": self.debugger, "logFile": log});
        client.request("initialize", editor).await?;
        client.request("launch", launch).await?;
        Ok(client)
    }

    async fn debug_kernel(&mut self) {
        const CHECKS: [&str; 6] = ["breakpoint", "lanes", "registers", "local memory", "stepping", "exit"];
        let Some(built) = self.build("compile", &LANES).await else { return self.skip(&CHECKS, "nothing was built") };
        let mut client = match self.launch(&built, &[]).await {
            Ok(client) => client,
            Err(cause) => {
                self.note(CHECKS[0], Err(cause));
                return self.skip(&CHECKS[1..], "the launch failed");
            }
        };
        if self.note("breakpoint", answers::breakpoint(&mut client, &built).await) {
            self.note("lanes", answers::lanes(&mut client).await);
            self.note("registers", answers::registers(&mut client).await);
            self.note("local memory", answers::local_memory(&mut client).await);
            self.note("stepping", answers::stepping(&mut client, &built).await);
            self.note("exit", answers::exit(&mut client, &built).await);
        } else {
            self.skip(&CHECKS[1..], "the kernel did not stop as it should");
        }
        client.finish().await;
    }

    async fn debug_run_time_source(&mut self) {
        const CHECK: &str = "run-time source";
        let Some(built) = self.build("run-time compiler", &RUN_TIME).await else {
            return self.skip(&[CHECK], "nothing was built");
        };
        let outcome = async {
            let mut client = self.launch(&built, &[]).await?;
            let outcome = answers::run_time_source(&mut client, &built).await;
            client.finish().await;
            outcome
        };
        let outcome = outcome.await;
        self.note(CHECK, outcome);
    }

    async fn debug_pitfalls(&mut self) {
        let Some(built) = self.build("compile C++", &PITFALLS).await else {
            return self.skip(&Pitfall::ALL.map(Pitfall::name), "nothing was built");
        };
        for pitfall in Pitfall::ALL {
            let outcome = async {
                let built = built.copy_as(pitfall.name())?;
                let mut client = self.launch(&built, &[pitfall.kernel()]).await?;
                let outcome = pitfall.check(&mut client, &built).await;
                client.finish().await;
                outcome
            };
            let outcome = outcome.await;
            self.note(pitfall.name(), outcome);
        }
    }

    fn save(&mut self, path: &Path) {
        let log = |name| Some((name, super::machine::read(&self.folder.join(name).with_extension("log"))?));
        let sessions = [LANES.name, RUN_TIME.name].into_iter().chain(Pitfall::ALL.map(Pitfall::name));
        let logs: Vec<_> = sessions.filter_map(log).collect();
        if logs.is_empty() {
            return self.skip(&["recording"], "nothing was debugged");
        }
        let debugger = self.compiler.vendor.facts().debugger;
        let recording = Scrubber::for_this_machine(&self.folder).recording(debugger, &self.checks, &logs);
        self.checks.push(match crate::os::OutputFile::create(path).and_then(|file| file.write(recording)) {
            Ok(()) => Check::ok("recording", format!("saved as {}, without home paths and host names", path.display())),
            Err(cause) => Check::fail(
                "recording",
                format!("cannot write {}: {cause}", path.display()),
                "Name another file with --recording.",
            ),
        });
    }
}

/// Absolute, because the self-test runs in another folder.
fn locate(role: &str, named: &Path) -> Result<PathBuf, Check> {
    let found = which::which(named).ok().and_then(|path| std::path::absolute(path).ok());
    found.ok_or_else(|| {
        Check::fail(role, format!("{} does not exist or cannot be run", named.display()), format!("Correct --{role}."))
    })
}

fn find_debugger(machine: &Machine) -> Result<PathBuf, Check> {
    let Some(vendor) = machine.vendor() else {
        return machine.tool(Vendor::Amd, emulator::NAME).ok_or_else(|| {
            let remedy = format!("Run `gpusan-dap doctor` to see why. ROCm 10.2's {} needs none.", emulator::NAME);
            Check::fail("GPU", "no AMD or NVIDIA GPU with a driver was found", remedy)
        });
    };
    machine.debuggers(Some(vendor)).into_iter().next().ok_or_else(|| {
        let detail = format!("{} was not found", debugger_name(Some(vendor)));
        Check::fail("debugger", detail, debuggers::installation(machine, Some(vendor)))
    })
}

fn compiler_beside(debugger: &Path) -> Option<PathBuf> {
    which::which(debugger.canonicalize().ok()?.with_file_name(Vendor::Amd.facts().compiler)).ok()
}

fn find_compiler(machine: &Machine, vendor: Vendor) -> Result<PathBuf, Check> {
    let name = vendor.facts().compiler;
    let remedy =
        if vendor == Vendor::Amd { amd::install_compiler(machine) } else { nvidia::install(machine, "cuda-toolkit") };
    machine.tool(vendor, name).ok_or_else(|| Check::fail("compiler", format!("{name} was not found"), remedy))
}
