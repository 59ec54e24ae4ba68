//! Turns a kernel's source into C++, leaving every line where it is.

pub fn rewrite(source: &str) -> String {
    let mut shared = Vec::new();
    let mut output = String::new();
    for line in source.split_inclusive('\n') {
        let mut rewritten = match line.split_once("<<<") {
            Some((kernel, rest)) => format!("{kernel} * __launch({}", rest.replacen(">>>", ")", 1)),
            None if line.contains("extern __shared__") => line.replace("extern ", "").replace("[]", "[0]"),
            None => line.to_owned(),
        };
        // g++ takes a lambda's attributes only after its parameters.
        if let Some((captures, rest)) = rewritten.split_once("] __device__(") {
            rewritten = format!("{captures}]({}", rest.replacen(") {", ") __device__ {", 1));
        }
        // It marks a function that no other file can call only if that is said to be used.
        if !rewritten.contains("inline") && rewritten.contains(") ") {
            rewritten = rewritten.replace("__device__ ", "__device__ __attribute__((used)) ");
        }
        // g++ gives no location to an inlined function's reference parameter if the address is a constant.
        for name in &shared {
            for (before, after) in [("(", ")"), ("(", ","), (", ", ","), (", ", ")")] {
                let argument = format!("{before}{name}{after}");
                rewritten = rewritten.replace(&argument, &format!("{before}__at_run_time({name}){after}"));
            }
        }
        shared.extend(shared_variable(line));
        output += &rewritten;
    }
    output
}

fn shared_variable(line: &str) -> Option<&str> {
    let (declaration, _) = line.split_once("__shared__")?.1.split_once(['[', ';'])?;
    declaration.split_whitespace().last()
}
