//! `hipcc-stand-in SOURCE -o PROGRAM`: builds a kernel for the stand-in, where a tool expects to run hipcc.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [source, _, program, ..] = &arguments[..] else { panic!("usage: hipcc-stand-in SOURCE -o PROGRAM") };
    let built = rocgdb_stand_in::build_kernel(source, &program.with_extension("build"));
    std::fs::copy(built, program).map(drop)
}
