//! The benchmarks behind `ops/bench`. They test the running binary from outside, and print the rows
//! of `docs/performance.md`.

mod browser;
mod busy;
mod engine;
mod fan_out;
mod figure;
mod flood;
mod history;
mod load;
mod maps;
mod matches;
mod memory;
mod netcode;
mod options;
mod relay;
mod usage;
mod watching;

use std::process::ExitCode;

use crate::options::RunOptions;

/// The historian runs in this process, and must have the same allocator as in the gateway.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Benchmark = (&'static str, fn(RunOptions));

const BENCHMARKS: &[Benchmark] = &[
    ("main-thread", browser::cpu::main_thread),
    ("browser", browser::whole::measure),
    ("paused", browser::cpu::paused),
    ("size", browser::start::size),
    ("cold-start", browser::start::cold),
    ("second-start", browser::start::second),
    ("latency", browser::latency::measure),
    ("engine", engine::measure),
    ("relay", relay::throughput::measure),
    ("relay-delay", relay::delay::measure),
    ("matches", matches::measure),
    ("netcode", netcode::measure),
    ("watching", watching::measure),
    ("maps", maps::measure),
    ("fan-out", fan_out::measure),
    ("flood", flood::measure),
    ("busy", busy::measure),
    ("storage", history::storage::measure),
    ("forwarding", history::forwarding::measure),
    ("trend", history::trend::measure),
    ("memory", memory::measure),
    ("reloads", memory::reloads::measure),
    ("soak", memory::soak),
];

fn main() -> ExitCode {
    if let [_, command, port] = &std::env::args().collect::<Vec<_>>()[..]
        && command == relay::forwarder::COMMAND
    {
        relay::forwarder::serve(port.parse().unwrap());
        return ExitCode::SUCCESS;
    }
    let (mut run, mut chosen) = (
        RunOptions {
            scale: 1,
            is_quick: false,
        },
        Vec::new(),
    );
    for argument in std::env::args().skip(1) {
        let named = BENCHMARKS.iter().find(|(name, _)| *name == argument);
        match (&*argument, named) {
            ("--quick", _) => run.is_quick = true,
            ("--tenfold", _) => run.scale = 10,
            (_, Some(benchmark)) => chosen.push(*benchmark),
            (_, None) => {
                let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
                eprintln!(
                    "error: there is no benchmark {argument}; use --quick, --tenfold or any of {}.",
                    names.join(", ")
                );
                return ExitCode::FAILURE;
            }
        }
    }
    println!("{}", figure::HEADING);
    for (name, measure) in if chosen.is_empty() {
        BENCHMARKS
    } else {
        &chosen
    } {
        eprintln!("==> Measuring {name}");
        measure(run);
    }
    ExitCode::SUCCESS
}
