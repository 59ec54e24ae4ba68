//! Compares public logs with their labels. The logs belong to others, so they are not in this repository:
//! `GPUSAN_SHARED` names the folder that holds `reports/FAMILY/NAME.log` and `crash-logs/NAME.log`, each with a
//! `NAME.json`. Without it the test is ignored, and in CI it fails.

use std::fs;
use std::path::{Path, PathBuf};

use gpusan_reports::{Report, parse, render::finding_json};
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

const LABELLED_KEYS: [&str; 8] = ["tool", "access", "size", "file", "line", "workgroup", "localId", "globalId"];

type Check = fn(&Path) -> Result<(), Failed>;

fn main() {
    let beside_repository = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    let shared = std::env::var_os("GPUSAN_SHARED").map_or_else(beside_repository, PathBuf::from);
    let reports = entries(&shared.join("reports")).into_iter().flat_map(|family| entries(&family)).collect();
    let corpora =
        [("reports", reports, agrees as Check), ("crash-logs", entries(&shared.join("crash-logs")), crash_agrees)];
    let mut trials = Vec::new();
    for (corpus, mut logs, check) in corpora {
        logs.retain(|log| log.extension().is_some_and(|extension| extension == "log"));
        if logs.is_empty() {
            let absent =
                Trial::test(format!("{corpus} (set GPUSAN_SHARED)"), || Err("there are no labelled logs".into()));
            trials.push(absent.with_ignored_flag(std::env::var_os("CI").is_none()));
        }
        for log in logs {
            trials.push(Trial::test(log.strip_prefix(&shared).unwrap().display().to_string(), move || check(&log)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// The label and the report, once its first finding has the label's values.
fn compare(log: &Path, keys: &[&str]) -> Result<(Value, Report), Failed> {
    let label: Value = serde_json::from_slice(&fs::read(log.with_extension("json"))?)?;
    let report = parse(fs::File::open(log)?)?;
    let first = serde_json::to_value(finding_json(report.findings.first().ok_or("no findings")?))?;
    for key in LABELLED_KEYS.iter().chain(keys) {
        // These two are null where they are debatable.
        if !(label[key].is_null() && ["kind", "count"].contains(key)) {
            assert_eq!(first[key], label[key], "{key}");
        }
    }
    assert_eq!(report.unrecognised, []);
    Ok((label, report))
}

fn agrees(log: &Path) -> Result<(), Failed> {
    let (label, report) = compare(log, &[])?;
    if let Some(expected) = label["findings"].as_u64() {
        assert_eq!(report.findings.iter().map(|finding| finding.count).sum::<u64>(), expected, "reports");
    }
    Ok(())
}

/// Here `findings` counts them once their repeats are merged.
fn crash_agrees(log: &Path) -> Result<(), Failed> {
    let (label, report) = compare(log, &["kind", "kernel", "address", "count"])?;
    if let Some(expected) = label["findings"].as_u64() {
        assert_eq!(report.findings.len() as u64, expected, "findings");
    }
    if let Some(condition) = label["assertion"].as_str() {
        assert!(report.findings[0].message.contains(condition), "{}", report.findings[0].message);
    }
    Ok(())
}
