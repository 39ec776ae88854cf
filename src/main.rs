fn main() -> std::process::ExitCode {
    caselock::cli::main()
}
