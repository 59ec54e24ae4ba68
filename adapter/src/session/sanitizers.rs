//! Which kind of sanitizer session a launch is, and its start.

use super::browse::Browser;
use super::{Answer, Session};
use crate::launch::Config;
use crate::{Result, sanitizer};
use gpusan_reports::Report;
use gpusan_reports::render::printable;
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Default)]
pub struct Sanitizing {
    pub browser: RefCell<Option<Rc<Browser>>>,
}

impl Session {
    pub(super) async fn browse_log(&self, config: &Config) -> Result<Answer> {
        let path = config.sanitizer_report.as_ref().ok_or_else(|| error!("Set `sanitizerReport`"))?;
        let report = sanitizer::read_log(&config.directory().join(path)).await?;
        self.summarise(&report);
        Ok(self.browse(report))
    }

    fn summarise(&self, report: &Report) {
        let count = match report.findings.len() {
            0 => "The sanitizer's log has no findings.".to_owned(),
            1 => "The sanitizer's log has 1 finding.".to_owned(),
            count => format!("The sanitizer's log has {count} findings."),
        };
        for line in [&count].into_iter().chain(&report.advice) {
            self.peer.output("console", &format!("{}\n", printable(line)));
        }
    }
}
