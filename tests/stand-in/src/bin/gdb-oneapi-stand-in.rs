//! Speaks gdb-oneapi's MI. It is not gdb-oneapi: the README says what it models.

fn main() -> std::process::ExitCode {
    rocgdb_stand_in::serve_as(rocgdb_stand_in::Personality::GdbOneApi)
}
