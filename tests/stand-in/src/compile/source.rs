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
