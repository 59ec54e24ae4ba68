//! PyTorch's `load_inline`, which writes its strings to files in a build folder, and builds a library beside them.

use super::originals;
use std::path::Path;

const GENERATED: [&str; 3] = ["main.cpp", "cuda.cu", "hip.hip"];

/// The path of each generated file, and its text unless that is newer than the library. Empty for any other library.
pub fn sources(library: &Path) -> Vec<(String, Option<String>)> {
    let is_extension = |recipe: String| recipe.contains("-DTORCH_EXTENSION_NAME");
    let Some((built, _)) = originals::stamp(library) else { return Vec::new() };
    if !originals::read(&library.with_file_name("build.ninja")).is_some_and(is_extension) {
        return Vec::new();
    }
    let source = |name| {
        let path = library.with_file_name(name);
        let (written, _) = originals::stamp(&path)?;
        Some((path.to_string_lossy().into_owned(), originals::read(&path).filter(|_| written <= built)))
    };
    GENERATED.into_iter().filter_map(source).collect()
}
