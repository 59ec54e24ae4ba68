//! Rewrites an expression that uses ROCgdb's names and address spaces into one that stock gdb can evaluate.

use crate::Result;
use crate::command::literal_length;
use crate::gpu::memory::{LaneMemory, SCALAR_REGISTERS, Space, VECTOR_REGISTERS};

/// Holds the operand of `generic#`. It has a value from the start, as gdb assigns nothing to find a type.
pub const GENERIC: &str = "$stand_in_generic";

/// What the names stand for in one lane.
pub struct LaneFacts {
    pub memory: LaneMemory,
    pub thread: u32,
    pub wave_size: u32,
    pub used_lanes: u32,
    pub exec: u64,
    pub lds_size: u64,
    /// `None` if the dispatch is unknown.
    pub position: Option<Position>,
    pub hip_built_ins: bool,
}

#[derive(Default)]
pub struct Position {
    pub wave_index: u32,
    pub thread_idx: [u32; 3],
    pub block_idx: [u32; 3],
    pub block_dim: [u32; 3],
    pub grid_dim: [u32; 3],
}

pub fn commas([x, y, z]: [u32; 3]) -> String {
    format!("{x},{y},{z}")
}

/// `lane` is `None` on a host thread.
pub fn rewrite(expression: &str, lane: Option<&LaneFacts>) -> Result<String> {
    let (mut output, mut rest) = (String::new(), expression);
    while !rest.is_empty() {
        let (token, after) = split_token(rest);
        rest = after;
        if !is_name(token) || is_member_access(&output) {
            output.push_str(token);
        } else if let Some(operand) = rest.trim_start().strip_prefix('#') {
            let (operand, after) = split_operand(operand.trim_start());
            output.push_str(&pointer_into(token, &rewrite(operand, lane)?, lane)?);
            rest = after;
        } else if let Some(coordinates) = lane.and_then(|lane| lane.coordinates(token)) {
            // A literal lets a condition be tested without looking at the lane's frame.
            let (member, after) = split_token(rest.strip_prefix('.').unwrap_or_default());
            match (["x", "y", "z"].iter().position(|axis| *axis == member), lane) {
                (Some(axis), _) => {
                    output.push_str(&format!("{}u", coordinates[axis]));
                    rest = after;
                }
                (None, lane) => {
                    let address = lane.map_or(0, |lane| lane.memory.coordinates(token));
                    output.push_str(&format!("(*(__coordinates *){address:#x})"));
                }
            }
        } else if token == "$_streq" {
            let (arguments, after) = split_operand(rest.trim_start());
            output.push_str(&compare_strings(&rewrite(arguments, lane)?));
            rest = after;
        } else {
            let meaning = lane.map_or_else(|| host_meaning(token), |lane| lane.meaning(token));
            output.push_str(meaning.as_deref().unwrap_or(token));
        }
    }
    Ok(output)
}

/// The names in an expression, members left out.
pub fn names(expression: &str) -> impl Iterator<Item = &str> {
    let mut rest = expression;
    let tokens = std::iter::from_fn(move || {
        let (before, (token, after)) = (&expression[..expression.len() - rest.len()], split_token(rest));
        rest = after;
        (!token.is_empty()).then_some((before, token))
    });
    tokens.filter(|(before, token)| is_name(token) && !is_member_access(before)).map(|(_, token)| token)
}

/// Replaces the names for which `meaning` has something.
pub fn substitute(expression: &str, meaning: impl Fn(&str) -> Option<String>) -> String {
    let (mut output, mut rest) = (String::new(), expression);
    while !rest.is_empty() {
        let (token, after) = split_token(rest);
        let replacement = meaning(token).filter(|_| !is_member_access(&output));
        output.push_str(replacement.as_deref().unwrap_or(token));
        rest = after;
    }
    output
}

impl LaneFacts {
    fn coordinates(&self, name: &str) -> Option<[u32; 3]> {
        let position = self.position.as_ref().filter(|_| self.hip_built_ins)?;
        match name {
            "threadIdx" => Some(position.thread_idx),
            "blockIdx" => Some(position.block_idx),
            "blockDim" => Some(position.block_dim),
            "gridDim" => Some(position.grid_dim),
            _ => None,
        }
    }

    fn meaning(&self, name: &str) -> Option<String> {
        let known = |unknown: &str, text: fn(&Position) -> String| {
            format!("\"{}\"", self.position.as_ref().map_or_else(|| unknown.into(), text))
        };
        let wave_position = |at: &Position| format!("({})/{}", commas(at.block_idx), at.wave_index);
        Some(match name {
            "$_lane" => self.memory.lane.to_string(),
            "$_thread" | "$_gthread" => self.thread.to_string(),
            "$_lane_count" => self.used_lanes.to_string(),
            "$_wave_id" if self.position.is_none() => return None,
            "$_dispatch_pos" | "$_wave_id" => known("(?,?,?)/?", wave_position),
            "$_thread_workgroup_pos" => known("?", |at| at.wave_index.to_string()),
            "$_lane_workgroup_pos" => known("[?,?,?]", |at| format!("[{}]", commas(at.thread_idx))),
            "warpSize" if self.hip_built_ins => self.wave_size.to_string(),
            _ => return self.register(name.strip_prefix('$')?),
        })
    }

    pub fn register(&self, name: &str) -> Option<String> {
        let number = |prefix, count| name.strip_prefix(prefix)?.parse::<u64>().ok().filter(|number| *number < count);
        let mask = |bits: u64| format!("{bits:#x}{}", if self.wave_size == 64 { "ul" } else { "u" });
        if let Some(number) = number('v', VECTOR_REGISTERS) {
            return Some(format!("(*(int *){:#x}@{})", self.memory.vector_register(number), self.wave_size));
        }
        if let Some(number) = number('s', SCALAR_REGISTERS) {
            return Some(format!("(*(int *){:#x})", self.memory.scalar_register(number)));
        }
        match name {
            // The last comparison is what enabled the active lanes.
            "exec" | "vcc" => Some(mask(self.exec)),
            "flat_scratch" => Some(format!("{:#x}ul", self.memory.layout.stacks)),
            _ => None,
        }
    }
}

fn host_meaning(name: &str) -> Option<String> {
    match name {
        "$_lane" => Some("0".into()),
        "$_dispatch_pos" | "$_thread_workgroup_pos" | "$_lane_workgroup_pos" => Some("\"\"".into()),
        _ => None,
    }
}

fn pointer_into(space: &str, offset: &str, lane: Option<&LaneFacts>) -> Result<String> {
    let unknown = || format!("Address space \"{space}\" is not recognized.");
    let memory = lane.ok_or_else(unknown)?.memory;
    let address = match Space::ALL.into_iter().find(|known| known.name() == space) {
        Some(space) => format!("{:#x} + (long){offset}", memory.base(space)),
        None if space == "global" => offset.into(),
        None if space == "generic" => {
            let lower = |space: Space| {
                let (held, base, start) = (memory.layout.aperture(space), memory.base(space), space.aperture());
                format!(
                    "{GENERIC} - {start}ul < {}ul ? {GENERIC} - {start}ul + {base}ul : \
                     {GENERIC} - {}ul < {}ul ? {GENERIC} + {}ul : ",
                    space.capacity(),
                    held.start,
                    held.end - held.start,
                    space.aperture_below()
                )
            };
            // The `|` refuses a pointer, as `#` does.
            format!("{GENERIC} = {offset} | 0ul, {}{GENERIC}", Space::ALL.map(lower).concat())
        }
        None => return Err(unknown()),
    };
    Ok(format!("((void *)({address}))"))
}

/// `$_streq` of two literals is worked out here, since gdb may lack Python.
fn compare_strings(parenthesised: &str) -> String {
    let literals = || {
        let (first, rest) = split_token(parenthesised.strip_prefix('(')?.trim_start());
        let (second, rest) = split_token(rest.trim_start().strip_prefix(',')?.trim_start());
        (first.starts_with('"') && second.starts_with('"') && rest.trim() == ")").then_some(first == second)
    };
    literals().map_or_else(|| format!("$_streq{parenthesised}"), |equal| u8::from(equal).to_string())
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| is_word_character(c) && !c.is_ascii_digit())
}

fn is_member_access(before: &str) -> bool {
    [".", "->", "::"].iter().any(|operator| before.trim_end().ends_with(operator))
}

/// A word, a literal or one other character.
pub fn split_token(text: &str) -> (&str, &str) {
    text.split_at(match text.chars().next() {
        Some('"' | '\'') => literal_length(text).unwrap_or(text.len()),
        Some(c) if is_word_character(c) => text.find(|c| !is_word_character(c)).unwrap_or(text.len()),
        first => first.map_or(0, char::len_utf8),
    })
}

/// A token, or all up to the matching parenthesis.
pub fn split_operand(text: &str) -> (&str, &str) {
    let (mut depth, mut rest) = (0, text);
    loop {
        let (token, after) = split_token(rest);
        rest = after;
        depth += i32::from(token == "(") - i32::from(token == ")");
        if depth <= 0 || rest.is_empty() {
            return text.split_at(text.len() - rest.len());
        }
    }
}
