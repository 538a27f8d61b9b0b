//! Gives input that is past the limits to a gateway whose memory and processor time are capped.

mod connections;
mod disk;
mod files;
mod messages;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit, setrlimit};

use crate::support::{Gateway, RATE, eventually};

/// How much memory the gateway may use beyond what it has at its start. Threads' stacks count.
const SPARE_BYTES: u64 = 160 << 20;
const PROCESSOR_SECONDS: u64 = 60;

fn limit(gateway: &Gateway, resource: Resource, current: Option<u64>) {
    let limit = Rlimit {
        current,
        ..getrlimit(resource)
    };
    prlimit(Pid::from_raw(gateway.pid() as i32), resource, limit).unwrap();
}

/// Runs `test` against a capped gateway, and asserts that the gateway still works afterwards. The
/// system ends a gateway that exceeds either cap.
fn with_capped_gateway(test: impl FnOnce(&Gateway)) {
    let files = getrlimit(Resource::Nofile);
    setrlimit(
        Resource::Nofile,
        Rlimit {
            current: files.maximum,
            ..files
        },
    )
    .unwrap();
    let gateway = Gateway::start();
    // The thread that builds the demo's map has a stack of 256 MiB, which counts as data.
    eventually("the map to be built", || {
        gateway.site.log().contains("MAP01 is").then_some(())
    });
    let status = std::fs::read_to_string(format!("/proc/{}/status", gateway.pid())).unwrap();
    let mut fields = status
        .split_whitespace()
        .skip_while(|word| *word != "VmData:");
    let taken = fields.nth(1).unwrap().parse::<u64>().unwrap() << 10;
    limit(&gateway, Resource::Data, Some(taken + SPARE_BYTES));
    limit(&gateway, Resource::Cpu, Some(PROCESSOR_SECONDS));
    test(&gateway);
    gateway.write(RATE, 7);
    gateway.get("/readyz").ok();
    let log = gateway.site.log();
    assert!(!log.contains("panicked"), "{log}");
}
