//! Compiles the bundled programs with the machine's own compiler.

use crate::Result;
use crate::doctor::Vendor;
use crate::doctor::machine::output_of;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::process::Command;

const COMPILE_TIMEOUT: Duration = Duration::from_secs(300);
const ERROR_LINES_SHOWN: usize = 12;

pub struct Sample {
    pub name: &'static str,
    text: &'static str,
    compiles_at_run_time: bool,
}

pub const LANES: Sample = Sample { name: "lanes", text: include_str!("kernels/lanes.cu"), compiles_at_run_time: false };
pub const RUN_TIME: Sample =
    Sample { name: "run_time", text: include_str!("kernels/run_time.cu"), compiles_at_run_time: true };
pub const PITFALLS: Sample =
    Sample { name: "pitfalls", text: include_str!("kernels/pitfalls.hip"), compiles_at_run_time: false };

pub struct Compiler {
    pub path: PathBuf,
    pub vendor: Vendor,
    /// The machine's AMD GPUs, such as `gfx942`.
    pub amd_targets: Vec<String>,
}

pub struct Built {
    pub source: PathBuf,
    pub program: PathBuf,
    text: &'static str,
}

impl Built {
    /// The line whose comment is `[mark]`.
    pub fn line(&self, mark: &str) -> Result<i64> {
        let comment = format!("// [{mark}]");
        let found = (1..).zip(self.text.lines()).find(|(_, line)| line.ends_with(&comment));
        Ok(found.ok_or_else(|| error!("the kernel has no line marked {mark}"))?.0)
    }

    /// That line, as a thread's name ends.
    pub fn place(&self, mark: &str) -> Result<String> {
        Ok(format!("{}:{}", self.source.file_name().unwrap_or_default().display(), self.line(mark)?))
    }

    /// A session's log is named after its program, and a replay tells sessions apart by it.
    pub fn copy_as(&self, name: &str) -> Result<Self> {
        let program = self.program.with_file_name(name);
        std::fs::copy(&self.program, &program)
            .map_err(|cause| error!("Cannot write {}: {cause}", program.display()))?;
        Ok(Self { source: self.source.clone(), program, text: self.text })
    }
}

impl Compiler {
    pub async fn build(&self, sample: &Sample, folder: &Path) -> Result<Built> {
        let extension = if self.vendor == Vendor::Amd { "hip" } else { "cu" };
        let program = folder.join(sample.name);
        let source = program.with_extension(extension);
        std::fs::write(&source, sample.text).map_err(|cause| error!("Cannot write {}: {cause}", source.display()))?;
        let mut command = Command::new(&self.path);
        command.current_dir(folder).arg(&source).arg("-o").arg(&program).args(self.flags(sample));
        output_of(command, COMPILE_TIMEOUT).await.map_err(|said| {
            let said: Vec<_> = said.lines().take(ERROR_LINES_SHOWN).collect();
            error!("{} failed: {}", self.path.display(), said.join("\n"))
        })?;
        Ok(Built { source, program, text: sample.text })
    }

    fn flags(&self, sample: &Sample) -> Vec<String> {
        let (always, libraries): (&[_], &[_]) = match self.vendor {
            Vendor::Amd => (&[], &["-lhiprtc"]),
            _ => (&["-arch=native"], &["-lnvrtc", "-lcuda"]),
        };
        let libraries = libraries.iter().filter(|_| sample.compiles_at_run_time);
        let targets = self.amd_targets.iter().filter(|_| self.vendor == Vendor::Amd);
        let targets = targets.map(|target| format!("--offload-arch={target}"));
        let debug = self.vendor.facts().debug_flags.split(' ');
        debug
            .chain(always.iter().chain(libraries).copied())
            .map(String::from)
            .chain(targets)
            .chain(self.library_paths())
            .collect()
    }

    /// The compiler's own libraries need not be known to the loader.
    fn library_paths(&self) -> Vec<String> {
        let real = self.path.canonicalize().unwrap_or_default();
        let prefix = real.ancestors().nth(2).filter(|prefix| *prefix != Path::new("/usr"));
        let folders = prefix.into_iter().flat_map(|prefix| ["lib64", "lib"].map(|name| prefix.join(name)));
        let flag = |folder: PathBuf| ["-Xlinker".into(), format!("-rpath={}", folder.display())];
        folders.filter(|folder| folder.is_dir()).flat_map(flag).collect()
    }
}
