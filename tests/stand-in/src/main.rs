fn main() -> std::process::ExitCode {
    rocgdb_stand_in::serve()
}
