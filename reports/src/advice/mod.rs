//! Leads from each symptom of a poor or missing report to its remedy.

mod from_crashes;
mod from_findings;
mod from_output;

pub use from_output::Symptoms;

/// Remedies for what a program, a linker or a sanitizer printed. Give it whole lines.
///
/// It is one pass over the text and keeps no state, so a caller that streams drops the repeats itself.
pub fn advice_for_output(output: &str) -> Vec<String> {
    let mut symptoms = Symptoms::default();
    let mut buffer = String::new();
    for line in output.lines() {
        symptoms.observe(crate::input::plain(line.as_bytes(), &mut buffer));
    }
    symptoms.remedies()
}
