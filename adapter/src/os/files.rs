//! Files whose names come from a configuration, a log or debug information.

use std::path::{Path, PathBuf};

/// The paths that match a pattern whose last `*` stands for any ending, the highest version first.
pub fn expand(pattern: impl AsRef<Path>) -> Vec<PathBuf> {
    let pattern = pattern.as_ref();
    let prefix = pattern.file_name().and_then(|name| name.to_str()?.strip_suffix('*'));
    let Some((folder, prefix)) = pattern.parent().zip(prefix) else { return vec![pattern.into()] };
    let version = |entry: std::fs::DirEntry| {
        let name = entry.file_name();
        let numbers = name.to_str()?.strip_prefix(prefix)?.split(['.', '-']).map(|number| number.parse::<u32>().ok());
        Some((numbers.collect::<Vec<_>>(), entry.path()))
    };
    let mut found: Vec<_> = folder.read_dir().into_iter().flatten().flatten().filter_map(version).collect();
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_installation_comes_first() {
        let opt = tempfile::tempdir().unwrap();
        for name in ["sdk-6.4.1", "sdk-10.0", "sdk-7.2", "other"] {
            std::fs::create_dir(opt.path().join(name)).unwrap();
        }
        let found = expand(opt.path().join("sdk-*"));
        assert_eq!(found, ["sdk-10.0", "sdk-7.2", "sdk-6.4.1"].map(|name| opt.path().join(name)));
    }
}
