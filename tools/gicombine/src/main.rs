//! The `gicombine` command, with the targets that it ships.

fn main() -> std::process::ExitCode {
    gicombine::main(gicombine::TARGETS)
}
