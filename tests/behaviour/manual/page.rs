//! A page of Markdown, as prose and fenced blocks.

use gpusan_dap_tests::tools;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Page {
    /// From the repository's root.
    pub path: PathBuf,
    pub parts: Vec<Part>,
}

pub enum Part {
    Line(String),
    Block { language: String, lines: Vec<String> },
}

impl Page {
    pub fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(tools::repo_root().join(&path)).unwrap();
        let (mut lines, mut parts) = (text.lines(), Vec::new());
        while let Some(line) = lines.next() {
            parts.push(match line.split_once("```").filter(|(indent, _)| indent.trim().is_empty()) {
                Some((indent, language)) => {
                    let inside = lines.by_ref().take_while(|line| line.trim() != "```");
                    let lines = inside.map(|line| line.strip_prefix(indent).unwrap_or(line).to_owned()).collect();
                    Part::Block { language: language.into(), lines }
                }
                None => Part::Line(line.trim().into()),
            });
        }
        Self { path, parts }
    }

    pub fn all() -> Vec<Self> {
        files(Path::new("")).into_iter().filter(|path| has_extension(path, &["md"])).map(Self::read).collect()
    }

    pub fn prose(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| if let Part::Line(line) = part { Some(line.as_str()) } else { None })
    }
}

/// The project's own files under a folder, as paths from the repository's root.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(tools::repo_root().join(folder)).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with('.') || ["target", "node_modules", "shared"].contains(&name.as_str()) {
            continue;
        }
        let path = folder.join(name);
        found.extend(if entry.file_type().unwrap().is_dir() { files(&path) } else { vec![path] });
    }
    found.sort();
    found
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|extension| path.extension() == Some(extension.as_ref()))
}
