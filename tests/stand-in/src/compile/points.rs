//! Adds *points* to the assembly of device functions: places where a lane yields to the executor.
//!
//! There is one at each line, jump target, branch and return from a call, so the code between two
//! points is straight and lanes can be kept in lockstep.

use std::collections::BTreeSet;

/// g++ turns a simple `printf` into `puts`.
const HOSTCALLS: [&str; 4] = ["printf", "puts", "malloc", "free"];

pub struct Instrumented {
    pub assembly: String,
    /// The device functions that no device function calls.
    pub kernels: Vec<String>,
}

#[derive(Default)]
struct Instrumenter<'a> {
    output: Vec<String>,
    table: Vec<String>,
    function: &'a str,
    device_functions: Vec<&'a str>,
    called: BTreeSet<&'a str>,
    in_device_code: bool,
    point_is_due: bool,
    /// Held back until after the point, so that a line's address is where a lane waits.
    locations: Vec<&'a str>,
}

pub fn instrument(assembly: &str) -> Instrumented {
    let mut state = Instrumenter::default();
    assembly.lines().for_each(|line| state.take(line));
    let Instrumenter { mut output, table, device_functions, called, .. } = state;
    output.push("\t.section lane_points,\"a\"".into());
    output.extend(table);
    let kernels = device_functions.into_iter().filter(|name| !called.contains(name)).map(String::from).collect();
    Instrumented { assembly: output.join("\n") + "\n", kernels }
}

impl<'a> Instrumenter<'a> {
    fn take(&mut self, line: &'a str) {
        let mut words = line.split_whitespace();
        let (first, operand) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        match first {
            ".type" if line.ends_with("@function") => self.function = operand.trim_end_matches(','),
            "endbr64" => {
                self.in_device_code = true;
                self.device_functions.push(self.function);
            }
            _ if !self.in_device_code => {}
            ".cfi_endproc" => {
                (self.in_device_code, self.point_is_due) = (false, false);
                self.output.extend(self.locations.drain(..).map(String::from));
                self.output.push(format!(".Lend{}:", self.function));
            }
            ".loc" => return self.locations.push(line),
            _ if is_jump_target(first) => self.point_is_due = true,
            _ if first.starts_with(['.', '#']) || first.is_empty() => {}
            _ => return self.instruction(line, first, operand),
        }
        self.output.push(line.into());
    }

    fn instruction(&mut self, line: &str, mnemonic: &str, operand: &'a str) {
        if self.point_is_due || !self.locations.is_empty() {
            self.point(false);
        }
        let line = match (mnemonic, operand) {
            ("ud2", _) | ("call", "abort") => "\tcall __trap",
            ("call", "__assert_fail") => "\tcall __device_assert_fail",
            _ => line,
        };
        self.output.push(line.into());
        // The address of a local becomes one in the aperture.
        if (mnemonic == "leaq" && line.contains("%rbp") || (mnemonic, operand) == ("addq", "%rbp,"))
            && let Some((_, register)) = line.rsplit_once(' ').filter(|(_, register)| *register != "%rsp")
        {
            self.output.push(format!("\tpushfq\n\tsubq __stack_aperture_below(%rip), {register}\n\tpopfq"));
        }
        if matches!(mnemonic, "call" | "ud2") {
            self.called.insert(operand);
            self.point(HOSTCALLS.contains(&operand));
            // Keeps this point on the line of the call: a wave waits here at a barrier.
            self.output.push("\tnop".into());
        }
        self.point_is_due = mnemonic.starts_with('j') && mnemonic != "jmp";
    }

    fn point(&mut self, is_hostcall: bool) {
        let (label, function) = (format!(".Lpoint{}", self.table.len()), self.function);
        let flags = u8::from(!self.locations.is_empty()) | u8::from(is_hostcall) << 1;
        self.table.push(format!("\t.quad {label}, {function}, .Lend{function}, {flags}"));
        self.output.push(format!("\tcall __lane_point\n{label}:"));
        self.output.extend(self.locations.drain(..).map(String::from));
    }
}

fn is_jump_target(word: &str) -> bool {
    word.strip_prefix(".L").and_then(|rest| rest.strip_suffix(':')).is_some_and(|number| number.parse::<u32>().is_ok())
}
