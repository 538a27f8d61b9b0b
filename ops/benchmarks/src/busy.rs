//! The worst latency of a pause while the gateway runs a long job.
//!
//! The slowest time from a write to its pause is compared with the job's duration, which is how late the pause would be if it
//! waited for the job.

use serde_json::json;
use tagfrag_e2e::Gateway;

use crate::figure::{Figure, Target, percentile};
use crate::load::pause::{STOP_TAG, time_pauses};
use crate::load::{each, edit_project, http_client};
use crate::options::RunOptions;

const TAGS: usize = 20_000;
/// The maximum number of tags in one history query.
const TRENDS: usize = 32;
const POINTS: usize = 10_000;

/// A job's name, and the function that runs it, given the repeat's number.
type Job = (&'static str, fn(&Gateway, usize));

const JOBS: [Job; 5] = [
    ("an edit of one tag", edit_one_tag),
    ("an edit of every tag", edit_every_tag),
    ("the largest history query", query_history),
    ("a listing of 10,000 tags", list_tags),
    ("a backup", back_up),
];

pub fn measure(run: RunOptions) {
    let mut project = STOP_TAG.to_owned();
    for tag in 0..TAGS {
        let history = tag < TRENDS;
        project += &format!(
            "[[tags]]\npath = '[b]{tag}'\ntype = 'integer'\nvalue = 0\nhistory = {history}\n\
             alarms = [{{ name = 'Low', priority = 'Low', mode = 'below', setpoint = -1 }}]\n"
        );
    }
    let gateway = Gateway::extended(&project, &[], &[]);
    fill_history(&gateway);
    for (name, job) in JOBS {
        let repeats = (0..run.repeats()).map(|repeat| time(&gateway, || job(&gateway, repeat)));
        let repeats: Vec<_> = repeats.collect();
        let name = format!("Slowest pause during {name}");
        let figure = Figure::new(name, "ms", each(&repeats, |(slowest, _)| *slowest));
        figure
            .against("The job", each(&repeats, |(_, job)| *job))
            .print(Target::None);
    }
}

/// The slowest pause during `job`, and the job's own time, in milliseconds.
fn time(gateway: &Gateway, job: impl FnOnce() + Send) -> (f64, f64) {
    let (pauses, job) = time_pauses(gateway, job);
    (percentile(&pauses, 1.0), job)
}

fn fill_history(gateway: &Gateway) {
    let (http, url) = (
        http_client(),
        format!("http://127.0.0.1:{}/api/v1/tags", gateway.port),
    );
    let write = |n| json!({ "path": format!("[b]{}", n % TRENDS), "value": n + 1 });
    for first in (0..TRENDS * POINTS).step_by(1000) {
        let writes: Vec<_> = (first..first + 1000).map(write).collect();
        let answer = http
            .put(&url)
            .send(json!({ "writes": writes }).to_string())
            .unwrap();
        answer.into_body().read_to_vec().unwrap();
    }
}

fn edit_one_tag(gateway: &Gateway, repeat: usize) {
    edit_project(gateway, |text| {
        text + &format!("[[tags]]\npath = '[b]New{repeat}'\ntype = 'boolean'\n")
    });
}

fn edit_every_tag(gateway: &Gateway, repeat: usize) {
    let setpoint = |number| format!("'below', setpoint = -{number} ");
    edit_project(gateway, |text| {
        text.replace(&setpoint(repeat + 1), &setpoint(repeat + 2))
    });
}

fn query_history(gateway: &Gateway, _: usize) {
    let paths: String = (0..TRENDS)
        .map(|tag| format!("&path=%5Bb%5D{tag}"))
        .collect();
    let answer = gateway.download(&format!("/api/v1/history?from=-1h&limit={POINTS}{paths}"));
    assert!(answer.len() > 20 * TRENDS * POINTS);
}

fn list_tags(gateway: &Gateway, _: usize) {
    assert!(gateway.download("/api/v1/tags?limit=10000").len() > 500_000);
}

fn back_up(gateway: &Gateway, repeat: usize) {
    gateway.command(&format!("backup {repeat}.zip"), "");
}
