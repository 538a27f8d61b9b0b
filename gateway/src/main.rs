//! The `tagfrag` program.

use std::thread;
use std::time::Duration;

/// The GNU C library's allocator keeps most of the memory that reading a large project has freed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RELEASE_INTERVAL: Duration = Duration::from_secs(2);

/// By itself, mimalloc returns free memory to the system only while the program is busy allocating.
fn release_free_memory() {
    loop {
        thread::sleep(RELEASE_INTERVAL);
        mimalloc::collect(true);
    }
}

fn main() -> std::process::ExitCode {
    thread::spawn(release_free_memory);
    tagfrag::cli::run()
}
