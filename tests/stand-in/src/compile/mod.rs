//! Builds a kernel's source into a host program that the stand-in can debug.

mod closures;
mod lds;
mod points;
mod source;

use crate::gpu::memory::USUAL_WAVE_SLOTS;
use crate::options::{Options, Personality};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// Added to a program's path, it names the same program with every LDS variable described at `local#0`.
pub(crate) const LDS_AT_ZERO_SUFFIX: &str = ".lds-at-zero";

const SMALL_FLOATS: &str = "#include \"small_floats.h\"\n";
const COLLECTIVES: &str = "#include \"collectives.h\"\n";
const CONTAINERS: &str = "#include \"containers.h\"\n";
const RUNTIME: &[(&str, &str)] = &[
    ("asan.h", include_str!("../../runtime/asan.h")),
    ("asan.cpp", include_str!("../../runtime/asan.cpp")),
    ("built_ins.h", include_str!("../../runtime/built_ins.h")),
    ("device.h", include_str!("../../runtime/device.h")),
    ("vector_types.h", include_str!("../../runtime/vector_types.h")),
    ("small_floats.h", include_str!("../../runtime/small_floats.h")),
    ("cuda_fp16.h", SMALL_FLOATS),
    ("cuda_bf16.h", SMALL_FLOATS),
    ("cuda_fp8.h", SMALL_FLOATS),
    ("cuda_runtime.h", include_str!("../../runtime/libraries/cuda_runtime.h")),
    ("mma.h", include_str!("../../runtime/libraries/mma.h")),
    ("collectives.h", include_str!("../../runtime/libraries/collectives.h")),
    ("cooperative_groups.h", COLLECTIVES),
    ("cooperative_groups/reduce.h", COLLECTIVES),
    ("cub/block/block_reduce.cuh", COLLECTIVES),
    ("containers.h", include_str!("../../runtime/libraries/containers.h")),
    ("cuda/std/array", CONTAINERS),
    ("thrust/device_vector.h", CONTAINERS),
    ("lanes.h", include_str!("../../runtime/lanes.h")),
    ("lanes.cpp", include_str!("../../runtime/lanes.cpp")),
    ("host.cpp", include_str!("../../runtime/host.cpp")),
];
/// A change to how programs are built must not find old ones in the cache.
const RECIPE: [&str; 5] = [
    include_str!("closures.rs"),
    include_str!("source.rs"),
    include_str!("mod.rs"),
    include_str!("lds.rs"),
    include_str!("points.rs"),
];

/// How a kernel's accesses are checked.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Asan {
    Off,
    /// A check that fails calls `__asan_report_store4` or its like.
    Inline,
    /// Each access calls `__asan_store4` or its like, which reports by itself.
    OutOfLine,
}

impl Asan {
    fn flags(self) -> Vec<String> {
        let threshold = match self {
            Self::Off => return Vec::new(),
            Self::Inline => i32::MAX,
            Self::OutOfLine => 0,
        };
        // This flavour of the instrumentation needs none of g++'s runtime.
        let flags = format!(
            "-include asan.h -fsanitize=kernel-address -fno-sanitize-recover=all -fasan-shadow-offset=0x7fff8000 \
             --param=asan-stack=0 --param=asan-globals=0 --param=asan-instrumentation-with-call-threshold={threshold}"
        );
        flags.split(' ').map(String::from).collect()
    }
}

/// Compiles `source` with the host's g++ and returns the program, which is cached under `out_dir`.
/// Any number of threads and processes may call this at once.
///
/// # Panics
/// If the source cannot be read or does not compile.
pub fn build_kernel(source: &Path, out_dir: &Path) -> PathBuf {
    build_checked_kernel(source, out_dir, Asan::Off)
}

/// Like [`build_kernel`], with ROCm's device AddressSanitizer.
pub fn build_checked_kernel(source: &Path, out_dir: &Path, asan: Asan) -> PathBuf {
    build(source, out_dir, asan).unwrap_or_else(|error| panic!("cannot build {}: {error}", source.display()))
}

fn build(source: &Path, out_dir: &Path, asan: Asan) -> io::Result<PathBuf> {
    let source = source.canonicalize()?;
    let text = fs::read_to_string(&source)?;
    let name = source.file_stem().unwrap_or_default().to_string_lossy();
    let slots = Options::from_environment(Personality::RocGdb).resident_waves.max(USUAL_WAVE_SLOTS);
    let runtime = cached(out_dir, "runtime", (RUNTIME, RECIPE, slots), |folder| build_runtime(folder, slots))?;
    let folder = cached(out_dir, &name, (&source, &text, &runtime, asan), |folder| {
        fs::write(folder.join("kernel.cpp"), format!("#line 1 {source:?}\n{}", source::rewrite(&text)))?;
        run(gxx(folder)
            .args(["-S", "-dA", "-g", "-O0", "-w", "-gno-column-info", "-mno-red-zone", "-fno-stack-protector"])
            .args(["-fcf-protection=branch", "-mmanual-endbr", "-fdata-sections", "-include", "device.h"])
            .args([Path::new("-I"), &runtime, Path::new("-iquote"), source.parent().unwrap_or(&source)])
            .args(asan.flags())
            .args(source.extension().is_some_and(|ending| ending == "hip").then_some("-D__COORDINATES_ARE_CALLS"))
            .arg("kernel.cpp"))?;
        let code =
            points::instrument(&closures::describe_as_clang(&fs::read_to_string(folder.join("kernel.s"))?, &text));
        for (suffix, described_at_zero) in [("", false), (LDS_AT_ZERO_SUFFIX, true)] {
            fs::write(folder.join("lanes.s"), lds::lay_out(&code, described_at_zero))?;
            run(gxx(folder)
                .args(["-no-pie", "-rdynamic", "-pthread", "-Wl,-z,now", "lanes.s", "-o", &format!("{name}{suffix}")])
                .args([runtime.join("lanes.o"), runtime.join("host.o")])
                .args((asan != Asan::Off).then(|| runtime.join("asan.o"))))?;
        }
        Ok(())
    })?;
    Ok(folder.join(&*name))
}

/// Without debug info, so that a trap's frame has no source.
fn build_runtime(folder: &Path, wave_slots: usize) -> io::Result<()> {
    for (name, text) in RUNTIME {
        let file = folder.join(name);
        fs::create_dir_all(file.parent().unwrap_or(folder))?;
        fs::write(file, text)?;
    }
    run(gxx(folder)
        .args(["-c", "-O1", "-mno-red-zone", "lanes.cpp", "host.cpp", "asan.cpp"])
        .arg(format!("-DMAX_WAVES={wave_slots}")))
}

/// Fills a private folder and renames it into place, so that nobody sees half of a build.
fn cached(
    out_dir: &Path,
    name: &str,
    inputs: impl Hash,
    fill: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    let folder = std::path::absolute(out_dir)?.join(format!("{name}-{:016x}", hasher.finish()));
    // Threads of one process take turns, rather than all build the same thing.
    static BUILDING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = BUILDING.lock();
    if !folder.exists() {
        fs::create_dir_all(out_dir)?;
        let draft = tempfile::tempdir_in(out_dir)?;
        fill(draft.path())?;
        fs::rename(draft.path(), &folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(folder)
}

fn gxx(folder: &Path) -> Command {
    let mut command = Command::new("g++");
    command.current_dir(folder).args(["-std=gnu++17", "-fno-pie", "-fno-exceptions", "-fno-omit-frame-pointer"]);
    command
}

fn run(command: &mut Command) -> io::Result<()> {
    let output = command.output()?;
    if output.status.success() { Ok(()) } else { Err(io::Error::other(String::from_utf8_lossy(&output.stderr))) }
}
