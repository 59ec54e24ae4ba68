//! Stacks, and which frames of two lanes are the same call.

use super::Fault;
use std::borrow::Cow;
use std::fmt;

/// A longer name of a function loses its parameters, and then its template arguments.
const MAX_NAME: usize = 72;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The path that the debugger knows, which need not exist here.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub function: Option<String>,
}

impl Location {
    pub fn has_source(&self) -> bool {
        self.file.is_some() && self.line.is_some()
    }

    pub fn function_name(&self) -> &str {
        self.function.as_deref().unwrap_or("??")
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}", base_name(file)),
            _ => f.write_str(&short_name(bare_name(self.function_name()))),
        }
    }
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The debugger's level. `None` for a call that faulted and has returned since: it has no variables.
    pub level: Option<u32>,
    pub pc: u64,
    pub location: Location,
}

/// The index in `other` of the call that is `stack[index]`, if that lane is in it too.
pub fn same_call(stack: &[Frame], index: usize, other: &[Frame]) -> Option<usize> {
    let ours = stack.get(index..)?;
    let found = other.len().checked_sub(ours.len())?;
    let theirs = &other[found..];
    let same_functions = ours.iter().zip(theirs).all(|(a, b)| a.location.function == b.location.function);
    let same_call_sites = ours.windows(2).zip(theirs.windows(2)).all(|(a, b)| {
        // The caller of an inlined function has its callee's pc, so only the line tells its calls apart.
        let inlined = a[0].pc == a[1].pc || b[0].pc == b[1].pc;
        if inlined { a[1].location == b[1].location } else { a[1].pc == b[1].pc }
    });
    (same_functions && same_call_sites).then_some(found)
}

/// Rewrites the stack of a lane that faulted, so that its top frame is on the line that did.
pub fn show_fault(mut stack: Vec<Frame>, fault: &Fault) -> Vec<Frame> {
    let is_users = |frame: &Frame| frame.location.has_source() && !is_intrinsic(frame.location.function_name());
    let Some(site) = fault.site.as_ref().filter(|site| site.location.has_source()) else {
        stack.drain(..stack.iter().position(is_users).unwrap_or(0));
        let is_there =
            |site: &&Frame| bare_name(site.location.function_name()) == bare_name(stack[0].location.function_name());
        if let Some(site) = fault.site.as_ref().filter(|_| !stack[0].location.has_source()).filter(is_there) {
            stack[0].pc = site.pc;
        }
        return stack;
    };
    let faulting = site.location.function.as_deref().map(bare_name);
    let is_on_the_line =
        |frame: &Frame| (&frame.location.file, frame.location.line) == (&site.location.file, site.location.line);
    let is_in_the_function = |frame: &Frame| frame.location.function.as_deref().map(bare_name) == faulting;
    match stack.iter().position(|frame| is_on_the_line(frame) || is_in_the_function(frame)) {
        Some(index) => {
            stack.drain(..index);
            stack[0].location = Location { function: stack[0].location.function.take(), ..site.location.clone() };
            stack[0].pc = site.pc;
        }
        None => {
            let location = Location { function: faulting.map(str::to_owned), ..site.location.clone() };
            stack.insert(0, Frame { level: None, pc: site.pc, location });
        }
    }
    stack
}

/// The frames at one pc, given the line table's calls there. All have the level of the function that holds them.
pub fn with_inlined_calls(frames: &[Frame], calls: &[Location]) -> Vec<Frame> {
    let (Some(real), [inlined @ .., own]) = (frames.last(), calls) else { return frames.to_vec() };
    if inlined.is_empty() {
        return frames.to_vec();
    }
    let own = Location { function: real.location.function.clone(), ..own.clone() };
    inlined.iter().cloned().chain([own]).map(|location| Frame { location, ..*real }).collect()
}

/// The toolchain's ways to stop a kernel. Some have source, in its headers.
fn is_intrinsic(function: &str) -> bool {
    matches!(bare_name(function), "__trap" | "__assert_fail" | "__assertfail" | "abort" | "__hip_assert_fail")
}

/// `ns::f<int>` from `void ns::f<int>(int*)`.
pub fn bare_name(function: &str) -> &str {
    let mut name = function.strip_suffix(" const").unwrap_or(function);
    if let Some(open) = name.strip_suffix(')').and_then(|rest| last_outside_brackets(rest, '(')) {
        name = &name[..open];
    }
    last_outside_brackets(name, ' ').map_or(name, |space| &name[space + 1..])
}

/// `ns::f<…>` from a long `void ns::f<A, B>(A, B)`.
pub fn short_name(function: &str) -> Cow<'_, str> {
    if let Some(short) = [function, bare_name(function)].into_iter().find(|name| name.len() <= MAX_NAME) {
        return short.into();
    }
    let (mut rest, mut tail) = (bare_name(function), String::new());
    while let Some((close, open)) =
        rest.rfind('>').and_then(|close| Some((close, last_outside_brackets(&rest[..close], '<')?)))
    {
        tail = format!("<…{}{tail}", &rest[close..]);
        rest = &rest[..open];
    }
    format!("{rest}{tail}").into()
}

/// `["int*", "A<1, 2>"]` from `void f(int*, A<1, 2>)`.
pub fn parameter_types(function: &str) -> Vec<&str> {
    let inside = function.strip_suffix(')').and_then(|rest| Some(&rest[last_outside_brackets(rest, '(')? + 1..]));
    let (mut rest, mut types) = (inside.unwrap_or_default(), Vec::new());
    while !rest.is_empty() {
        let comma = last_outside_brackets(rest, ',');
        types.insert(0, rest[comma.map_or(0, |comma| comma + 1)..].trim());
        rest = &rest[..comma.unwrap_or(0)];
    }
    types
}

fn last_outside_brackets(text: &str, wanted: char) -> Option<usize> {
    let mut depth = 0;
    for (at, letter) in text.char_indices().rev() {
        match letter {
            _ if letter == wanted && depth == 0 => return Some(at),
            ')' | '>' => depth += 1,
            '(' | '<' => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(function: &str, pc: u64, line: u32) -> Frame {
        let location = Location { file: Some("k.cu".into()), line: Some(line), function: Some(function.into()) };
        Frame { level: Some(0), pc, location }
    }

    #[test]
    fn a_call_is_found_at_another_depth() {
        let deep = [frame("scale", 9, 8), frame("kernel", 5, 24)];
        let shallow = [frame("kernel", 6, 25)];
        assert_eq!(same_call(&deep, 1, &shallow), Some(0));
        assert_eq!(same_call(&shallow, 0, &deep), Some(1));
        assert_eq!(same_call(&deep, 0, &shallow), None);
    }

    #[test]
    fn two_calls_of_one_function_differ() {
        let first = [frame("f", 9, 8), frame("kernel", 5, 24)];
        assert_eq!(same_call(&first, 0, &[frame("f", 9, 8), frame("kernel", 6, 24)]), None);
        let inlined = [frame("f", 9, 8), frame("kernel", 9, 24)];
        assert_eq!(same_call(&inlined, 0, &[frame("f", 7, 7), frame("kernel", 7, 24)]), Some(0));
        assert_eq!(same_call(&inlined, 0, &[frame("f", 7, 8), frame("kernel", 7, 26)]), None);
    }

    #[test]
    fn a_name_loses_its_parameters_and_return_type() {
        assert_eq!(bare_name("void stencil<float, 5>(float*, int (*)(int))"), "stencil<float, 5>");
        assert_eq!(bare_name("(anonymous namespace)::f(int) const"), "(anonymous namespace)::f");
        assert_eq!(bare_name("wild"), "wild");
    }

    #[test]
    fn only_a_long_name_is_shortened() {
        let long = "Functor<float, std::array<char*, 2ul> >, Other<double, std::array<char*, 3ul> >";
        assert_eq!(short_name("void f<int>(int*)"), "void f<int>(int*)");
        assert_eq!(short_name(&format!("void f<int>({long})")), "f<int>");
        assert_eq!(short_name(&format!("void at::Loop<{long} >::run<3>(int)")), "at::Loop<…>::run<…>");
    }
}
