//! The hardware's exceptions, which the driver spells `WARP_ILLEGAL_ADDRESS` and cuda-gdb `Warp Illegal Address`.

use crate::text;
use crate::{Finding, Tool};

pub fn finding(name: &str) -> Finding {
    let words = name.replace(['_', '-'], " ").to_ascii_lowercase();
    let words = words.trim_end_matches(['.', ' ']);
    let what = ["warp ", "lane ", "device "].iter().find_map(|scope| words.strip_prefix(scope)).unwrap_or(words);
    // The same kind as compute-sanitizer's, which an assertion's own message then replaces.
    let kind = if what == "assert" { "warp-assert".to_owned() } else { text::slug(what) };
    Finding::of_kernel(Tool::ComputeSanitizer, kind, &format!("CUDA exception: {words}"))
}
