//! Gives `__shared__` variables their offsets in `__lds`, the window that holds one workgroup's LDS.

use super::points::Instrumented;
use crate::gpu::memory::LDS_CAPACITY;
use std::fmt::Write;

#[derive(Default)]
struct Variable<'a> {
    symbol: &'a str,
    size: u64,
    alignment: u64,
}

/// With `described_at_zero` the code is the same, but the debug info has the compiler's known defect.
pub fn lay_out(code: &Instrumented, described_at_zero: bool) -> String {
    let (lines, mut variables) = take_variables(&code.assembly);
    let mut output = String::new();
    for line in lines {
        let is_address = |symbol: &&str| variables.iter().any(|variable| variable.symbol == *symbol);
        // The code uses the aperture, and the debug info the mapping after it.
        let _ = match line.strip_prefix("\t.quad\t").filter(is_address) {
            Some(_) if described_at_zero => writeln!(output, "\t.quad __lds + {LDS_CAPACITY}"),
            Some(symbol) => writeln!(output, "\t.quad {symbol} + {LDS_CAPACITY}"),
            None => writeln!(output, "{line}"),
        };
    }
    let _ = writeln!(output, "\t.bss\n\t.globl __lds\n\t.align 4096\n__lds:\n\t.zero 2 * {LDS_CAPACITY}");
    let _ = writeln!(output, "\t.section kernel_lds,\"a\"");

    // Kernels overlay each other, after what is common to all. Dynamic arrays, of size 0, come last.
    variables.sort_by_key(|variable| variable.size == 0);
    let owner = |variable: &Variable| code.kernels.iter().find(|kernel| is_local_to(variable.symbol, kernel));
    let common = || variables.iter().filter(|variable| owner(variable).is_none());
    let common_end = place(common().filter(|variable| variable.size > 0), 0, &mut output);
    let own_ends: Vec<u64> = (code.kernels.iter())
        .map(|kernel| {
            place(variables.iter().filter(|variable| owner(variable) == Some(kernel)), common_end, &mut output)
        })
        .collect();
    let last_end = own_ends.iter().copied().max().unwrap_or(common_end);
    let dynamic: Vec<_> = common().filter(|variable| variable.size == 0).collect();
    let dynamic_start = (!dynamic.is_empty()).then(|| place(dynamic.into_iter(), last_end, &mut output));
    for (kernel, own_end) in code.kernels.iter().zip(own_ends) {
        let _ = writeln!(output, "\t.quad {kernel}, {}", dynamic_start.unwrap_or(own_end));
    }
    output
}

fn place<'a>(variables: impl Iterator<Item = &'a Variable<'a>>, mut end: u64, output: &mut String) -> u64 {
    for variable in variables {
        // g++ aligns arrays for its vector instructions, which are not used without optimisation.
        let offset = end.next_multiple_of(variable.alignment.clamp(1, 16));
        let _ = writeln!(output, "\t.set {}, __lds + {offset}", variable.symbol);
        end = offset + variable.size;
    }
    end
}

fn is_local_to(symbol: &str, function: &str) -> bool {
    let encoding = function.strip_prefix("_Z").map_or_else(|| format!("{}{function}", function.len()), String::from);
    symbol.starts_with(&format!("_ZZ{encoding}E"))
}

/// Removes the definitions in retained sections, and returns the other lines and those variables.
fn take_variables(assembly: &str) -> (Vec<&str>, Vec<Variable<'_>>) {
    let (mut kept, mut variables) = (Vec::new(), Vec::new());
    let mut lines = assembly.lines();
    while let Some(line) = lines.next() {
        kept.push(line);
        let flags = line.strip_prefix("\t.section\t.bss").and_then(|rest| rest.split('"').nth(1));
        if !flags.is_some_and(|flags| flags.contains('R')) {
            continue;
        }
        let mut variable = Variable::default();
        for line in lines.by_ref() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [".align", bytes] => variable.alignment = bytes.parse().unwrap_or(1),
                [".size", symbol, size] => {
                    (variable.symbol, variable.size) = (symbol.trim_end_matches(','), size.parse().unwrap_or(0));
                }
                [label] if label.ends_with(':') => break,
                _ => {}
            }
        }
        variables.push(variable);
    }
    (kept, variables)
}
