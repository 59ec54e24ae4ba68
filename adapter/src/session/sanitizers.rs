//! The steps that sanitizers add to a launch.

use super::browse::Browser;
use super::{Answer, Session};
use crate::launch::Config;
use crate::sanitizer::{External, Plan};
use crate::{Error, Result};
use gpusan_reports::Report;
use gpusan_reports::render::printable;
use serde_json::Value;
use std::cell::RefCell;
use std::rc::Rc;
use tokio::task::spawn_local;

#[derive(Default)]
pub struct Sanitizing {
    /// From the launch until the program starts.
    plan: RefCell<Option<Plan>>,
    pub browser: RefCell<Option<Rc<Browser>>>,
}

impl Session {
    /// The configuration to launch. `None` if a log will be browsed instead.
    pub(super) async fn plan_sanitizers(&self, config: &Config) -> Result<Option<Config>> {
        self.sanitizing.browser.take();
        let plan = Plan::new(config).await?;
        plan.remarks.iter().for_each(|remark| self.say(remark));
        plan.report.iter().for_each(|report| self.summarise("The sanitizer's log", report));
        self.sources.replace(Rc::new(config.sources()));
        let launched = (!plan.only_browses).then(|| plan.config.clone());
        self.sanitizing.plan.replace(Some(plan));
        Ok(launched)
    }

    /// Comes just before the targets start. `Some` if they must not start now.
    pub(super) async fn start_sanitizers(self: &Rc<Self>) -> Option<Answer> {
        let has_launched = self.is_configured.get() && self.life.has_launched();
        let mut plan = self.sanitizing.plan.borrow_mut().take_if(|_| has_launched)?;
        if let Some(external) = plan.external.take() {
            // Helix gives up on a request after 20 s, so none waits for this.
            spawn_local(self.clone().check_then_start(plan, external));
            return Some(Answer::default());
        }
        if plan.only_browses {
            return Some(self.browse(plan.report.unwrap_or_default()));
        }
        let targets = self.targets.borrow().clone();
        for launched in targets {
            plan.arm(&launched, &self.sources()).await;
        }
        None
    }

    async fn check_then_start(self: Rc<Self>, mut plan: Plan, external: External) {
        let abandon = self.life.abandon();
        self.say(&format!("Running the program under {} first.", external.title));
        let show = async |text: &str| {
            if !text.is_empty() && plan.config.shows_output != Some(false) {
                self.peer.output("stdout", text);
                self.peer.flush().await;
            }
        };
        let run = external.run(|text| self.say(&text), show);
        let result = self.in_background(&format!("Running {}", external.title), &abandon, run).await;
        let _turn = self.turn.lock().await;
        match result {
            _ if abandon.is_cancelled() => {}
            Ok((report, code)) => {
                match code.filter(|code| *code != 0 && report.findings.is_empty()) {
                    Some(code) => {
                        self.say(&format!(
                            "{} exited with {code} and no finding, so the check may be incomplete.",
                            external.title
                        ));
                        report.advice.iter().for_each(|advice| self.say(&printable(advice)));
                    }
                    None => self.summarise(&external.title, &report),
                }
                plan.report = Some(report);
                self.sanitizing.plan.replace(Some(plan));
                // A start that fails says why itself.
                let events = Box::pin(self.start_if_ready()).await.map(|answer| answer.events).unwrap_or_default();
                events.into_iter().for_each(|(name, body)| self.peer.event(name, body));
            }
            Err(cause) => {
                let what = if cause == Error::Cancelled { "was cancelled".into() } else { format!("failed: {cause}") };
                self.peer.output("important", &format!("{} {what}.\n", external.title));
                self.close_targets(None).await;
                self.peer.event("terminated", Value::Null);
            }
        }
    }

    fn summarise(&self, author: &str, report: &Report) {
        self.say(&match report.findings.len() {
            0 => format!("{author} has no findings."),
            1 => format!("{author} has 1 finding."),
            count => format!("{author} has {count} findings."),
        });
        report.advice.iter().for_each(|advice| self.say(&printable(advice)));
    }
}
