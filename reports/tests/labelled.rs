//! Compares public logs with their labels. The logs belong to others, so they are not in this repository:
//! `GPUSAN_SHARED` names the folder that holds `reports/FAMILY/NAME.log` and `NAME.json`. Without it the test is
//! ignored, and in CI it fails.

use std::fs;
use std::path::{Path, PathBuf};

use gpusan_reports::{parse, render::finding_json};
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

const LABELLED_KEYS: [&str; 8] = ["tool", "access", "size", "file", "line", "workgroup", "localId", "globalId"];

fn main() {
    let beside_repository = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    let corpus = std::env::var_os("GPUSAN_SHARED").map_or_else(beside_repository, PathBuf::from).join("reports");
    let logs = entries(&corpus).into_iter().flat_map(|family| entries(&family));
    let mut trials: Vec<Trial> = logs
        .filter(|log| log.extension().is_some_and(|extension| extension == "log"))
        .map(|log| Trial::test(log.strip_prefix(&corpus).unwrap().display().to_string(), move || agrees(&log)))
        .collect();
    if trials.is_empty() {
        let absent = Trial::test("labelled logs (set GPUSAN_SHARED)", || Err("there are no labelled logs".into()));
        trials.push(absent.with_ignored_flag(std::env::var_os("CI").is_none()));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn agrees(log: &Path) -> Result<(), Failed> {
    let label: Value = serde_json::from_slice(&fs::read(log.with_extension("json"))?)?;
    let report = parse(fs::File::open(log)?)?;
    let first = serde_json::to_value(finding_json(report.findings.first().ok_or("no findings")?))?;
    for key in LABELLED_KEYS {
        assert_eq!(first[key], label[key], "{key}");
    }
    if let Some(expected) = label["findings"].as_u64() {
        assert_eq!(report.findings.iter().map(|finding| finding.count).sum::<u64>(), expected, "reports");
    }
    assert_eq!(report.unrecognised, []);
    Ok(())
}
