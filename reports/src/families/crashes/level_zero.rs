//! A page fault, as Intel's compute runtime prints it before it aborts. Older releases say `Unexpected page fault`.
//!
//! ```text
//! Segmentation fault from GPU at 0xADDR, ctx_id: N (ENGINE) type: N (TYPE), level: N (LEVEL), access: N (Read), …
//! ```

use super::PAGE_FAULT;
use crate::text::{self, after, before};
use crate::{Access, Finding, Tool};

pub fn parse(text: &str) -> Finding {
    let named = |field| Some(before(after(after(text, field)?, "(")?, ")"));
    let why = named("type: ").map(|why| format!(": {why}")).unwrap_or_default();
    let mut finding = Finding::of_kernel(Tool::IntelDeviceSanitizer, PAGE_FAULT, &format!("GPU page fault{why}"));
    finding.address = text::first_hex(text);
    finding.access = named("access: ").and_then(Access::among);
    finding
}
