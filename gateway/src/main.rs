//! The `tagfrag` program.

/// The GNU C library's allocator keeps most of the memory that reading a large project has freed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tagfrag::cli::run()
}
