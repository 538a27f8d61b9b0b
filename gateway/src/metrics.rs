//! The gateway's state, as Prometheus reads it.

use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use tagfrag_core::{AlarmView, LinkHealth, TagReader};

use crate::gateway::Gateway;

type Labelled = Family<[(&'static str, String); 1], Gauge>;

/// Adds the present figures. Alarms and links count only if `reader` may read their tags.
pub(crate) fn measure(
    gateway: &Gateway,
    reader: &TagReader,
    alarms: &AlarmView,
    registry: &mut Registry,
) {
    let version = Labelled::default();
    let label = [("version", env!("CARGO_PKG_VERSION").into())];
    version.get_or_create(&label).set(1);
    registry.register("tagfrag_build_info", "The release", version);

    let health = gateway.tags.health(gateway.activity());
    let history = &health.historian;
    let recordings = gateway.recordings.health();
    let alarms = || alarms.alarms.iter().map(|each| &each.alarm);
    let active = alarms().filter(|alarm| alarm.active).count();
    let unacknowledged = alarms().filter(|alarm| !alarm.acked).count();
    for (name, help, value) in [
        (
            "ready",
            "What /readyz says",
            f64::from(gateway.check_ready().is_ok()),
        ),
        ("pages", "Open page sockets", health.pages as f64),
        ("players", "Players online", health.players as f64),
        ("arenas", "Arenas with a seat", health.arenas as f64),
        (
            "watchers",
            "Components that watch",
            gateway.watching.count() as f64,
        ),
        (
            "recordings_open",
            "Games whose log is in memory",
            recordings.open_logs as f64,
        ),
        (
            "recordings_bytes",
            "The size of the stored recordings",
            recordings.stored_bytes as f64,
        ),
        (
            "recordings_storing",
            "0 while recordings cannot be stored",
            f64::from(recordings.fault.is_none()),
        ),
        ("alarms_active", "Active alarms", active as f64),
        (
            "alarms_unacknowledged",
            "Unacknowledged alarms",
            unacknowledged as f64,
        ),
        (
            "history_connected",
            "0 while the database is unreachable",
            f64::from(history.is_connected()),
        ),
        (
            "history_backlog_rows",
            "Rows that wait for the database",
            history.backlog as f64,
        ),
        (
            "history_buffer_ratio",
            "The share of the buffer that those rows take",
            history.buffer_percent / 100.0,
        ),
        (
            "history_disk_free_bytes",
            "Free space on the data folder's disk",
            history.disk_free as f64,
        ),
        (
            "history_retention_shortened",
            "1 while history is removed for lack of space",
            f64::from(history.retention_shortened),
        ),
    ] {
        registry.register(format!("tagfrag_{name}"), help, ConstGauge::new(value));
    }
    for (name, help, value) in [
        (
            "dropped",
            "Rows lost to a full queue or buffer",
            history.dropped,
        ),
        (
            "rejected",
            "Rows that the database refused",
            history.rejected,
        ),
    ] {
        registry.register(
            format!("tagfrag_history_{name}_rows"),
            help,
            ConstCounter::new(value),
        );
    }
    registry.register(
        "tagfrag_link_up",
        "Whether a device or service works",
        links(reader),
    );
    if let Some(bytes) = resident_bytes() {
        let gauge = ConstGauge::new(bytes);
        registry.register("process_resident_memory_bytes", "Resident memory", gauge);
    }
}

fn links(reader: &TagReader) -> Labelled {
    let gauges = Labelled::default();
    for LinkHealth { name, is_up } in reader.links() {
        gauges.get_or_create(&[("link", name)]).set(is_up.into());
    }
    gauges
}

/// The process's resident memory. Only Linux reports it this way.
fn resident_bytes() -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.split_whitespace().next()?.parse::<i64>().ok()? << 10)
}
