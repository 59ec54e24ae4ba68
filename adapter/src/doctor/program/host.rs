//! The host side of a program: whether Linux can start it.

use crate::doctor::Check;
use crate::doctor::distribution::Distribution;
use crate::doctor::machine::{Machine, variable};
use crate::launch::dynamic_strings;
use nix::unistd::{AccessFlags, access};
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, EM_AARCH64, EM_PPC64, EM_RISCV, EM_X86_64, ET_CORE, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};
use std::fs::File;
use std::path::{Path, PathBuf};

const NAME: &str = "program";
/// In the words of `std::env::consts::ARCH`.
const PROCESSORS: [(u16, &str); 4] =
    [(EM_X86_64, "x86_64"), (EM_AARCH64, "aarch64"), (EM_PPC64, "powerpc64"), (EM_RISCV, "riscv64")];

pub struct Host {
    /// Absent for a bare code object.
    processor: Option<&'static str>,
    /// Absent for a library, and for a program that is linked statically.
    loader: Option<PathBuf>,
    libraries: Vec<String>,
    run_path: String,
    has_debug_information: bool,
}

impl Host {
    /// An error goes after the file's name.
    pub fn read(path: &Path) -> Result<Self, String> {
        let data = &ReadCache::new(File::open(path).map_err(|cause| format!("cannot be read: {cause}"))?);
        let header = FileHeader64::<Endianness>::parse(data).map_err(|_| "is no 64-bit ELF file")?;
        let damaged = |_| "is damaged or cut short";
        let endian = header.endian().map_err(damaged)?;
        if header.e_type(endian) == ET_CORE {
            return Err("is a core dump".into());
        }
        let (sections, segments) =
            (header.sections(endian, data).map_err(damaged)?, header.program_headers(endian, data).map_err(damaged)?);
        let dynamic = |tags| dynamic_strings(&sections, endian, data, tags);
        let has_section = |name: &&str| sections.section_by_name(endian, name.as_bytes()).is_some();
        Ok(Self {
            processor: PROCESSORS
                .into_iter()
                .find(|(machine, _)| *machine == header.e_machine(endian))
                .map(|(_, name)| name),
            loader: segments
                .iter()
                .find_map(|segment| segment.interpreter(endian, data).ok()?)
                .map(|path| String::from_utf8_lossy(path).as_ref().into()),
            libraries: dynamic(&[DT_NEEDED]),
            run_path: dynamic(&[DT_RPATH, DT_RUNPATH]).join(":"),
            has_debug_information: [".debug_info", ".zdebug_info"].iter().any(has_section),
        })
    }

    pub fn cannot_start(&self, path: &Path) -> Option<Check> {
        let (shown, loader, ours) = (path.display(), self.loader.as_ref()?, std::env::consts::ARCH);
        if let Some(processor) = self.processor.filter(|processor| *processor != ours) {
            let remedy = "Rebuild it here, or debug it where it runs, through `pipeTransport`.";
            return Some(Check::fail(NAME, format!("{shown} is for {processor}, and this machine is {ours}"), remedy));
        }
        if access(path, AccessFlags::X_OK).is_err() {
            let remedy = format!("Run `chmod +x {shown}`, and check that its file system is not mounted `noexec`.");
            return Some(Check::fail(NAME, format!("{shown} may not be executed"), remedy));
        }
        let detail = format!("{shown} needs the loader {}, which does not exist", loader.display());
        (!loader.exists())
            .then(|| Check::fail(NAME, detail, "Rebuild it here, or run it in the container that it was built for."))
    }

    pub fn describe(&self, path: &Path) -> Check {
        match (self.processor, self.has_debug_information) {
            (None, _) => Check::ok(NAME, path.display().to_string()),
            (Some(_), true) => Check::ok(NAME, format!("{}; host code has debug information", path.display())),
            (Some(_), false) => Check::warn(
                NAME,
                format!("{}; it holds no debug information for host code", path.display()),
                "Rebuild with `-g`, and do not strip.",
            ),
        }
    }

    /// Only a warning, as a launch can set another path. `ldd` would tell more, but it can run the program.
    pub fn missing_libraries(&self, machine: &Machine, path: &Path) -> Option<Check> {
        let origin = path.canonicalize().ok()?.parent()?.to_string_lossy().into_owned();
        let named = format!("{}:{}", self.run_path, variable("LD_LIBRARY_PATH").unwrap_or_default());
        let named = named.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin);
        let usual = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].map(|folder| machine.path(folder));
        let folders: Vec<_> = std::env::split_paths(&named).chain(usual).collect();
        // With no cache, this is a loader whose search is not known.
        let cache = machine.read("/etc/ld.so.cache")?;
        let is_found = |name: &str| {
            cache.contains(&format!("/{name}\0")) || folders.iter().any(|folder| folder.join(name).exists())
        };
        let missing: Vec<_> = self.libraries.iter().map(String::as_str).filter(|name| !is_found(name)).collect();
        let install = Distribution::of(machine).install_library(missing.first()?);
        let detail = format!("not on the loader's path: {}", missing.join(", "));
        Some(Check::warn("libraries", detail, format!("{install}, or add its folder to LD_LIBRARY_PATH.")))
    }
}
