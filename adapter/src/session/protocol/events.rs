//! The events that the adapter sends.

use super::Breakpoint;
use serde::Serialize;

/// An event, which serialises to its body.
#[derive(Clone, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Event {
    Initialized,
    Process {
        name: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        system_process_id: Option<u32>,
        is_local_process: bool,
        start_method: &'static str,
    },
    Output {
        category: &'static str,
        output: String,
    },
    Breakpoint {
        reason: &'static str,
        breakpoint: Breakpoint,
    },
    Stopped(Stopped),
    Continued {
        thread_id: i64,
        all_threads_continued: bool,
    },
    Invalidated {
        areas: [&'static str; 1],
    },
    ProgressStart {
        progress_id: String,
        title: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        request_id: Option<i64>,
        cancellable: bool,
    },
    ProgressUpdate {
        progress_id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        percentage: Option<usize>,
        message: String,
    },
    ProgressEnd {
        progress_id: String,
    },
    Exited {
        exit_code: i32,
    },
    Terminated,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stopped {
    pub reason: &'static str,
    pub thread_id: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hit_breakpoint_ids: Option<[i64; 1]>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all_threads_stopped: bool,
}

impl Event {
    /// A line for the debug console.
    pub fn console(line: &str) -> Self {
        Self::Output { category: "console", output: format!("{line}\n") }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Initialized => "initialized",
            Self::Process { .. } => "process",
            Self::Output { .. } => "output",
            Self::Breakpoint { .. } => "breakpoint",
            Self::Stopped(_) => "stopped",
            Self::Continued { .. } => "continued",
            Self::Invalidated { .. } => "invalidated",
            Self::ProgressStart { .. } => "progressStart",
            Self::ProgressUpdate { .. } => "progressUpdate",
            Self::ProgressEnd { .. } => "progressEnd",
            Self::Exited { .. } => "exited",
            Self::Terminated => "terminated",
        }
    }
}
