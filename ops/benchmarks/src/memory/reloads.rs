//! Whether the memory that a reload of a large project needs is given back.

use std::fmt::Write;
use std::thread::sleep;
use std::time::Duration;

use tagfrag_e2e::Gateway;

use crate::figure::{Figure, Target};
use crate::load::{each, edit_project};
use crate::options::RunOptions;
use crate::usage;

const TAGS: usize = 50_000;
const RELOADS: usize = 4;

fn settled_mib(gateway: &Gateway) -> f64 {
    sleep(Duration::from_secs(3));
    usage::resident_mib(gateway.pid())
}

pub fn measure(run: RunOptions) {
    let mut project = String::new();
    for tag in 0..TAGS {
        writeln!(
            project,
            "[[tags]]\npath = '[b]Area{}/Tag{tag}'\ntype = 'float'\nvalue = 0\nhistory = true\n\
             alarms = [{{ name = 'Low', priority = 'Low', mode = 'below', setpoint = -1 }}]",
            tag / 100
        )
        .unwrap();
    }
    let repeat = |_| {
        let gateway = Gateway::extended(&project, &[], &[]);
        let before = settled_mib(&gateway);
        for reload in 1..=RELOADS {
            let setpoint = |number| format!("'below', setpoint = -{number} ");
            edit_project(&gateway, |text| {
                text.replace(&setpoint(reload), &setpoint(reload + 1))
            });
        }
        (before, settled_mib(&gateway))
    };
    let repeats: Vec<_> = (0..run.repeats()).map(repeat).collect();
    let name = format!("Memory with {TAGS} tags, after {RELOADS} reloads");
    Figure::new(name, "MiB", each(&repeats, |it| it.1))
        .against("After the start", each(&repeats, |it| it.0))
        .print(Target::AtMost(1.25));
}
