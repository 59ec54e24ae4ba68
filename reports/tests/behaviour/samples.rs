use std::fs;
use std::path::{Path, PathBuf};

use gpusan_reports::{Finding, Frame, Report, Role, parse};

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/logs").join(name)
}

pub fn text(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap()
}

pub fn all() -> Vec<String> {
    let families =
        ["amd", "ascend", "crashes", "host", "intel", "nvidia"].map(|family| fs::read_dir(path(family)).unwrap());
    let mut files: Vec<PathBuf> = families.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "log" || extension == "xml"));
    files.sort();
    files.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

pub fn report_of(log: &str) -> Report {
    parse(log.as_bytes()).unwrap()
}

/// The findings of a sample that has exactly `N`, and no line that was not understood.
pub fn findings<const N: usize>(name: &str) -> [Finding; N] {
    let report = report_of(&text(name));
    assert_eq!(report.unrecognised, []);
    report.findings.try_into().unwrap()
}

pub fn user_frame(finding: &Finding, role: Role) -> String {
    finding.stack(role).unwrap().user_frame().map(Frame::to_string).unwrap()
}
