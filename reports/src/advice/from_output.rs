//! Symptoms that are a phrase in the output.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::{from_crashes, from_findings};
use crate::Finding;
use crate::text::{self, after, before, contains_any};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    LostHostcall,
    InvalidDeviceFunction,
    XnackIgnored,
    ComgrMissing,
    DeepBind,
    RuntimeNotFirst,
    LeakCheckUnderPtrace,
    UnexpectedMapping,
    RecordsDropped,
    MissingDebugLine,
    NonDefaultMask,
    SectionTooLarge,
    NoInstrumentedCall,
    ErrorsNotPrinted,
    // The rest are no symptoms, but say which remedies apply.
    ErrorTotal,
    DumpWritten,
    ComputeSanitizer,
    MsSanitizer,
    DeviceSanitizer,
    PyTorch,
    Mpi,
    AmdGpu,
    IntelGpu,
}

const PHRASES: &[(&str, Sign)] = &[
    ("no handler found for service ID 4", Sign::LostHostcall),
    ("nvalid device function", Sign::InvalidDeviceFunction),
    ("hipErrorInvalidDeviceFunction", Sign::InvalidDeviceFunction),
    ("hipErrorNoBinaryForGpu", Sign::InvalidDeviceFunction),
    ("option for offload arch", Sign::XnackIgnored),
    ("Comgr Init", Sign::ComgrMissing),
    ("RTLD_DEEPBIND", Sign::DeepBind),
    ("runtime does not come first", Sign::RuntimeNotFirst),
    ("LeakSanitizer has encountered a fatal", Sign::LeakCheckUnderPtrace),
    ("does not work under ptrace", Sign::LeakCheckUnderPtrace),
    ("unexpected memory mapping", Sign::UnexpectedMapping),
    ("records undetected", Sign::RecordsDropped),
    ("missed debug_line", Sign::MissingDebugLine),
    ("is using non-default mask", Sign::NonDefaultMask),
    ("InputSection too large", Sign::SectionTooLarge),
    ("before first instrumented API call", Sign::NoInstrumentedCall),
    ("were not printed", Sign::ErrorsNotPrinted),
    ("ERROR SUMMARY: ", Sign::ErrorTotal),
    ("RACECHECK SUMMARY: ", Sign::ErrorTotal),
    ("coredump: Writing ELF file to ", Sign::DumpWritten),
    ("GPU core dump created: ", Sign::DumpWritten),
    ("COMPUTE-SANITIZER", Sign::ComputeSanitizer),
    ("[mssanitizer]", Sign::MsSanitizer),
    ("DeviceSanitizer", Sign::DeviceSanitizer),
    ("torch", Sign::PyTorch),
    ("PyTorch", Sign::PyTorch),
    ("libfabric", Sign::Mpi),
    ("libmpi", Sign::Mpi),
    ("MPI_", Sign::Mpi),
    ("mpirun", Sign::Mpi),
    ("mpiexec", Sign::Mpi),
    ("gfx9", Sign::AmdGpu),
    ("AMD Instinct", Sign::AmdGpu),
    ("Intel(R) Data Center GPU", Sign::IntelGpu),
    ("Intel(R) Arc", Sign::IntelGpu),
    ("Level-Zero", Sign::IntelGpu),
    ("level_zero", Sign::IntelGpu),
];

static SEARCHER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::DFA)).match_kind(MatchKind::LeftmostFirst);
    builder.build(PHRASES.iter().map(|(phrase, _)| phrase)).ok()
});

#[derive(Default)]
pub struct Symptoms {
    /// The first line that showed each sign.
    lines: BTreeMap<Sign, String>,
    dropped_records: u64,
    /// Each block asks for its own size, and only the largest serves all.
    cache_size: Option<u64>,
}

impl Symptoms {
    pub fn observe(&mut self, line: &str) {
        let Some(searcher) = SEARCHER.as_ref() else { return };
        let mut has_counted = false;
        for found in searcher.find_iter(line) {
            let Some(&(_, sign)) = PHRASES.get(found.pattern().as_usize()) else { continue };
            if sign == Sign::RecordsDropped && !std::mem::replace(&mut has_counted, true) {
                self.dropped_records =
                    self.dropped_records.saturating_add(number_before(line, " records").unwrap_or(0));
                self.cache_size = self.cache_size.max(after(line, "--cache-size=").and_then(text::decimal));
            }
            if sign == Sign::ErrorTotal && line.get(found.end()..).and_then(text::decimal) == Some(0) {
                continue;
            }
            self.lines.entry(sign).or_insert_with(|| text::clipped(line.trim_end()));
        }
    }

    pub(super) fn saw(&self, sign: Sign) -> bool {
        self.lines.contains_key(&sign)
    }

    pub(super) fn line(&self, sign: Sign) -> Option<&str> {
        self.lines.get(&sign).map(String::as_str)
    }

    pub(super) fn remedies(&self) -> Vec<String> {
        self.lines.iter().filter_map(|(&sign, line)| self.remedy(sign, line)).collect()
    }

    pub fn advise(&self, findings: &[Finding]) -> Vec<String> {
        let mut advice = self.remedies();
        advice.extend(from_findings::advise(findings, self));
        advice.extend(from_crashes::advise(findings, self));
        if let Some(total) = self.lines.get(&Sign::ErrorTotal).filter(|_| findings.is_empty()) {
            let total = after(total, "SUMMARY: ").unwrap_or(total);
            advice.push(format!("The log's summary counts {total}, but it holds no report: look for the rest of it."));
        }
        advice
    }

    fn remedy(&self, sign: Sign, line: &str) -> Option<String> {
        let fixed = match sign {
            Sign::LostHostcall => {
                "AddressSanitizer caught an error on the GPU, but the ordinary HIP runtime cannot print it. Put the \
                 instrumented ROCm libraries first on LD_LIBRARY_PATH (/opt/rocm/lib/asan, or $ROCM_ASAN_PATH/lib) \
                 and run again."
            }
            Sign::InvalidDeviceFunction if !contains_any(line, &["cudaError", "CUDA API", "CUDA error"]) => {
                "No device code fits this GPU. On ROCm, code built for AddressSanitizer (--offload-arch=gfxNNN:xnack+) \
                 loads only with HSA_XNACK=1."
            }
            Sign::XnackIgnored if line.contains("-fsanitize") => {
                "The compiler left device code uninstrumented. Add :xnack+ to --offload-arch, and run with HSA_XNACK=1."
            }
            Sign::ComgrMissing if line.contains("failed") => {
                "The comgr library did not load, so device frames have no names. Put the folder of libamd_comgr.so \
                 on LD_LIBRARY_PATH."
            }
            Sign::DeepBind => {
                "A host sanitizer refuses libraries that are opened with RTLD_DEEPBIND, as Intel's libigc is. Set \
                 clear_deepbind_flag=1 in ASAN_OPTIONS, MSAN_OPTIONS or TSAN_OPTIONS, or set DisableDeepBind=1."
            }
            Sign::RuntimeNotFirst => {
                "The ASan runtime must be loaded first. Link the program with -fsanitize=address, or name the runtime \
                 in LD_PRELOAD."
            }
            Sign::LeakCheckUnderPtrace => {
                "The leak checker cannot run under a debugger or strace. Add detect_leaks=0 to ASAN_OPTIONS."
            }
            Sign::UnexpectedMapping => {
                "The sanitizer cannot start under this kernel's address randomisation. Run with `setarch -R PROGRAM`."
            }
            Sign::SectionTooLarge => {
                "The instrumented kernel is too large to link (InputSection too large). After --cce-enable-sanitizer \
                 -g, add -Xaicore-start -mcmodel=large -mllvm -cce-aicore-relax -Xaicore-end."
            }
            Sign::NoInstrumentedCall => {
                "compute-sanitizer saw no CUDA call, so nothing was checked. If a script or a launcher starts the \
                 program, add --target-processes all."
            }
            Sign::RecordsDropped => return Some(self.dropped_records_remedy()),
            Sign::NonDefaultMask => {
                return Some(format!("msSanitizer remarks, without calling it a fault: {}", after(line, "INFO: ")?));
            }
            Sign::MissingDebugLine => {
                let kernel = after(before(line, " missed debug_line"), "Kernel ").unwrap_or("A kernel");
                return Some(format!("{kernel} has no line information. Build it with -g or -gline-tables-only."));
            }
            Sign::ErrorsNotPrinted if line.contains("--print-limit") => {
                let count = number_before(line, " errors were")?;
                return Some(format!("compute-sanitizer held back {count} errors. To see all, add --print-limit 0."));
            }
            _ => return None,
        };
        Some(fixed.to_owned())
    }

    fn dropped_records_remedy(&self) -> String {
        let remedy = match self.cache_size {
            Some(size) => format!("Run again with --cache-size={size}."),
            None => "Raise --cache-size or, if it is at its limit, check a smaller input.".to_owned(),
        };
        format!("msSanitizer left {} records unchecked, so findings may be missing. {remedy}", self.dropped_records)
    }
}

fn number_before(line: &str, words: &str) -> Option<u64> {
    let (head, _) = text::split(line, words)?;
    text::byte_count(head.rsplit([' ', ']']).next()?)
}
