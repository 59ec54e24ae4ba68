//! Validates `--sarif` against the SARIF 2.1.0 schema, which the `serde-sarif` package ships.

#[path = "behaviour/samples.rs"]
#[allow(dead_code)]
mod samples;

use std::path::{Path, PathBuf};
use std::process::Command;

use gpusan_reports::render::write_sarif;
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

fn main() {
    let schema = schema_path();
    let is_skipped = schema.is_none() && std::env::var_os("CI").is_none();
    let trial = Trial::test("sarif_is_valid", move || validate(&schema.ok_or("cargo cannot fetch serde-sarif")?));
    libtest_mimic::run(&Arguments::from_args(), vec![trial.with_ignored_flag(is_skipped)]).exit();
}

fn schema_path() -> Option<PathBuf> {
    let output = Command::new(env!("CARGO")).args(["metadata", "--format-version=1", "--locked"]).output().ok()?;
    let metadata: Value = serde_json::from_slice(&output.stdout).ok()?;
    let package = metadata["packages"].as_array()?.iter().find(|package| package["name"] == "serde-sarif")?;
    Some(Path::new(package["manifest_path"].as_str()?).with_file_name("src/schema.json"))
}

fn validate(schema: &Path) -> Result<(), Failed> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:sarif", serde_json::from_slice(&std::fs::read(schema)?)?)?;
    let schema = compiler.compile("urn:sarif", &mut schemas)?;

    let twin_stacks = "========= Error: Race reported between Write access at k()+0x10 in ${HOME}/ü #1.cu:3\n"
        .to_owned()
        + &"=========     and Read access at k()+0x20 in a:b.cu:4 [2 hazards]\n".repeat(2);
    for log in samples::all().into_iter().chain([String::new(), twin_stacks]) {
        let mut written = Vec::new();
        write_sarif(&samples::report_of(&log), &|_| None, &mut written)?;
        let mut sarif: Value = serde_json::from_slice(&written)?;
        schemas.validate(&sarif, schema).map_err(|error| format!("{error:#}\n{log}"))?;

        sarif["runs"][0]["misspelt"] = true.into();
        assert!(schemas.validate(&sarif, schema).is_err(), "the schema accepts anything");
    }
    Ok(())
}
