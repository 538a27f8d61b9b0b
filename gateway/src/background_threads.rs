//! The threads on which games run and are sent out, all of which give way to tags and alarms.

use std::time::Duration;

use tokio::runtime::{Builder, Handle};

/// How far a thread gives way. Each kind also gives way to those before it. The number is its nice value.
#[derive(Clone, Copy)]
pub(crate) enum Priority {
    Players = 5,
    Watchers = 12,
    Replays = 15,
}

impl Priority {
    /// Gives the calling thread this priority, and so also the threads that it starts afterwards.
    pub fn apply(self) {
        // Only on Linux does each thread have its own.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::setpriority_process(None, self as i32);
    }
}

/// Runs the single-threaded runtime of `builder` on a new thread, until the process ends.
pub(crate) fn start_runtime(
    name: &str,
    priority: Priority,
    builder: &mut Builder,
) -> std::io::Result<Handle> {
    let runtime = builder.enable_time().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new()
        .name(name.into())
        .spawn(move || {
            priority.apply();
            runtime.block_on(std::future::pending::<()>());
        })?;
    Ok(handle)
}

/// The processor time that this thread has used. Unlike the clock, a busy machine does not add to it.
pub(crate) fn processor_time() -> Duration {
    #[cfg(unix)]
    return rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime)
        .try_into()
        .unwrap_or_default();
    #[cfg(not(unix))]
    Duration::ZERO
}
