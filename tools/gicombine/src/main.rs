//! The `gicombine` command, with the targets that it ships.

/// Touching fresh pages is a third of a short run with the system allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gicombine::main(gicombine::TARGETS)
}
