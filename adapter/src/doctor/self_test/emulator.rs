//! ROCm's `rocgdb-emulate`, which runs the real ROCgdb on an emulated GPU.
//!
//! It would choose the GPU by the program on its command line, and the adapter gives it none.

use crate::doctor::Check;
use crate::doctor::machine::{read, variable};
use std::path::Path;

pub const NAME: &str = "rocgdb-emulate";
const PROFILE_VARIABLE: &str = "ROCGDB_EMULATE_PROFILE";
/// Each GPU that it emulates, and that one's target, which it also takes as a profile.
const PROFILES: [(&str, &str); 3] = [("mi300x", "gfx942"), ("mi350x", "gfx950"), ("mi450x", "gfx1250")];

pub struct Emulator {
    pub target: String,
}

impl Emulator {
    /// `None` for any other debugger.
    pub fn of(debugger: &Path) -> Result<Option<Self>, Check> {
        let real = debugger.canonicalize().unwrap_or_default();
        if ![debugger, &real].iter().any(|path| path.file_stem().is_some_and(|name| name == NAME)) {
            return Ok(None);
        }
        let target = match variable(PROFILE_VARIABLE) {
            Some(profile) => target_of(&profile.to_lowercase()).ok_or_else(|| {
                let known = PROFILES.map(|(name, _)| name).join(", ");
                let remedy = format!("Unset it, or set it to {known} or a target such as gfx942.");
                Check::fail("GPU", format!("{PROFILE_VARIABLE} is {profile}, which is not a known GPU"), remedy)
            })?,
            None => usual_target(&real).into(),
        };
        Ok(Some(Self { target }))
    }

    /// For the debugger's environment.
    pub fn variable(&self) -> (String, String) {
        (PROFILE_VARIABLE.into(), self.target.clone())
    }

    pub fn check(&self) -> Check {
        Check::ok("GPU", format!("an emulated {}, not hardware", self.target))
    }
}

fn target_of(profile: &str) -> Option<String> {
    let known = PROFILES.iter().find(|(name, _)| [*name, name.trim_end_matches('x')].contains(&profile));
    let is_target = profile.strip_prefix("gfx").is_some_and(|rest| u32::from_str_radix(rest, 16).is_ok());
    known.map(|(_, target)| *target).or(is_target.then_some(profile)).map(String::from)
}

/// It refuses a GPU that its installation was not built for.
fn usual_target(emulator: &Path) -> &'static str {
    let info = emulator.ancestors().nth(2).and_then(|root| read(&root.join("share/therock/dist_info.json")));
    let info: serde_json::Value = info.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let built_for: Vec<_> = info["dist_amdgpu_targets"].as_str().unwrap_or_default().split([',', ';', ' ']).collect();
    PROFILES.iter().find(|(_, target)| built_for.contains(target)).unwrap_or(&PROFILES[0]).1
}
