//! The program's device code: its points, and the source that each belongs to.

use std::path::Path;
use std::process::Command;

/// The length of the `call` that precedes each point.
pub const CALL_LENGTH: u64 = 5;

pub struct Point {
    pub pc: u64,
    pub function: std::ops::Range<u64>,
    pub starts_line: bool,
    /// It follows a call that the host must answer.
    pub is_hostcall: bool,
    /// Innermost first; there are several inside inlined calls.
    pub sources: Vec<Source>,
}

#[derive(Default)]
pub struct Source {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl Point {
    pub fn line(&self) -> u32 {
        self.sources.first().map_or(0, |source| source.line)
    }
}

/// Empty for a program that `build_kernel` did not make.
#[derive(Default)]
pub struct Code {
    pub points: Vec<Point>,
}

impl Code {
    pub fn read(program: &Path) -> Option<Self> {
        let table = tempfile::NamedTempFile::new().ok()?;
        Command::new("objcopy")
            .args(["-O", "binary", "-j", "lane_points"])
            .args([program, table.path()])
            .output()
            .ok()?;
        let bytes = std::fs::read(table.path()).ok()?;
        let words: Vec<u64> = bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
        let point = |&[pc, start, end, flags]: &[u64; 4]| Point {
            pc,
            function: start..end,
            starts_line: flags & 1 != 0,
            is_hostcall: flags & 2 != 0,
            sources: Vec::new(),
        };
        let mut points: Vec<Point> = words.as_chunks().0.iter().map(point).collect();
        points.sort_by_key(|point| point.pc);

        let addresses = points.iter().map(|point| format!("{:#x}", point.pc));
        let answer =
            Command::new("addr2line").args(["-a", "-i", "-f", "-C", "-e"]).arg(program).args(addresses).output();
        let answer = format!("\n{}", String::from_utf8_lossy(&answer.ok()?.stdout));
        for (point, paragraph) in points.iter_mut().zip(answer.split("\n0x").skip(1)) {
            let lines: Vec<&str> = paragraph.lines().skip(1).collect();
            point.sources = lines.as_chunks().0.iter().map(|&[function, place]| source(function, place)).collect();
        }
        Some(Self { points })
    }

    /// The first point at or after `pc`, if that is in device code.
    pub fn point(&self, pc: u64) -> Option<&Point> {
        self.points_from(pc).next()
    }

    /// The points from `pc` to the end of its function.
    pub fn points_from(&self, pc: u64) -> impl Iterator<Item = &Point> {
        let first = self.points.partition_point(|point| point.pc < pc);
        self.points[first..].iter().take_while(move |point| point.function.contains(&pc))
    }

    /// The first address of device code, and the one after its last.
    pub fn extent(&self) -> (u64, u64) {
        let (first, last) = (self.points.first(), self.points.last());
        (first.map_or(0, |point| point.function.start), last.map_or(0, |point| point.function.end))
    }
}

fn source(function: &str, place: &str) -> Source {
    let place = place.split(" (discriminator").next().unwrap_or_default();
    let (file, line) = place.rsplit_once(':').unwrap_or_default();
    // gdb leaves out the return type that a template's mangled name includes.
    let name_end = function.find(['<', '(']).unwrap_or(0);
    let name_start = function[..name_end].rfind(' ').map_or(0, |space| space + 1);
    Source { function: function[name_start..].into(), file: file.into(), line: line.parse().unwrap_or(0) }
}
