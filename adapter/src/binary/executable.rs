//! The host side of a program or a library, from its ELF headers.

use super::elf::{self, Header, Sections};
use crate::os::process;
use crate::vendor::Vendor;
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, EM_AARCH64, EM_PPC64, EM_RISCV, EM_X86_64, ET_CORE};
use object::read::elf::{FileHeader, ProgramHeader};
use std::path::{Path, PathBuf};

/// In the words of `std::env::consts::ARCH`.
const PROCESSORS: [(u16, &str); 4] =
    [(EM_X86_64, "x86_64"), (EM_AARCH64, "aarch64"), (EM_PPC64, "powerpc64"), (EM_RISCV, "riscv64")];

pub struct Executable {
    /// Absent for a bare code object.
    pub processor: Option<&'static str>,
    /// Absent for a library, and for a program that is linked statically.
    pub loader: Option<PathBuf>,
    pub libraries: Vec<String>,
    pub run_path: String,
    pub has_debug_information: bool,
    pub has_lines: bool,
    /// Whose device code it holds, or else whose runtime it links.
    pub vendor: Option<Vendor>,
}

impl Executable {
    /// An error goes after the file's name.
    pub fn read(path: &Path) -> Result<Self, String> {
        let data = &elf::open(path).map_err(|cause| format!("cannot be read: {cause}"))?;
        let header = Header::parse(data).map_err(|_| "is not a 64-bit ELF file")?;
        let damaged = |_| "is damaged or cut short";
        let endian = header.endian().map_err(damaged)?;
        if header.e_type(endian) == ET_CORE {
            return Err("is a core dump".into());
        }
        let sections = Sections::parse(data).map_err(damaged)?;
        let segments = header.program_headers(endian, data).map_err(damaged)?;
        let loader = segments.iter().find_map(|segment| segment.interpreter(endian, data).ok()?);
        let processor = PROCESSORS.into_iter().find(|(machine, _)| *machine == header.e_machine(endian));
        let libraries = sections.dynamic_strings(&[DT_NEEDED]);
        let holder = Vendor::find(|facts| facts.sections.iter().any(|name| sections.has(name)));
        Ok(Self {
            processor: processor.map(|(_, name)| name),
            loader: loader.map(|path| String::from_utf8_lossy(path).as_ref().into()),
            run_path: sections.dynamic_strings(&[DT_RPATH, DT_RUNPATH]).join(":"),
            has_debug_information: sections.has(".debug_info") || sections.has(".zdebug_info"),
            has_lines: sections.has(".debug_line"),
            vendor: holder.or_else(|| vendor_of_libraries(&libraries)),
            libraries,
        })
    }
}

/// The vendor of the device code of a running process.
pub fn vendor_of_process(pid: u32) -> Option<Vendor> {
    let own = Executable::read(&process::executable(pid)).ok().and_then(|executable| executable.vendor);
    own.or_else(|| vendor_of_libraries(&process::mapped_files(pid)))
}

fn vendor_of_libraries(files: &[impl AsRef<Path>]) -> Option<Vendor> {
    let names: Vec<_> = files.iter().filter_map(|file| file.as_ref().file_name()?.to_str()).collect();
    Vendor::find(|facts| facts.libraries.iter().any(|library| names.iter().any(|name| name.starts_with(library))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_known_by_the_libraries_that_it_has_mapped() {
        let vendor = |library| vendor_of_libraries(&["/usr/bin/python3", library]);
        assert_eq!(vendor("/my env/torch/lib/libamdhip64.so.7"), Some(Vendor::Amd));
        assert_eq!(vendor("/usr/lib/libcuda.so.580.65 (deleted)"), Some(Vendor::Nvidia));
        assert_eq!(vendor("/src/libcudart/libm.so.6"), None);
        let is_libc = |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libc"));
        assert!(process::mapped_files(std::process::id()).iter().any(is_libc));
    }
}
