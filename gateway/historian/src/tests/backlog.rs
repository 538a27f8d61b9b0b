//! The size of the backlog, while the forwarder counts rows and the writer removes them.

use tempfile::TempDir;

use super::*;
use crate::embedded::{ForwardedCount, Outbox};

const ROWS: i64 = 5000;

/// A store whose backlog has the `seq` 1 to `ROWS`, and the forwarder's connection to it.
struct Backlog {
    store: EmbeddedStore,
    outbox: Outbox,
    folder: TempDir,
}

impl Backlog {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("history.db");
        let mut store = EmbeddedStore::open(&file, "test", true, 0).unwrap();
        let mut batch = WriteBatch::default();
        (batch.samples).extend((1..=ROWS).map(|time| (path(), sample(time))));
        store.append(&batch, ROWS).unwrap();
        while store.file_tail(true).unwrap() || store.seal_some(false).unwrap() {}
        Self {
            store,
            outbox: Outbox::open(&file).unwrap(),
            folder,
        }
    }

    fn count(&self, range: (i64, i64)) -> Option<ForwardedCount> {
        let revision = self.store.totals().backlog_revision;
        Some(self.outbox.count(range, revision).unwrap())
    }

    /// Reports `seq` as forwarded, and checks the backlog's size against the rows that are left.
    #[track_caller]
    fn forward_to(&mut self, seq: i64, count: Option<ForwardedCount>) {
        let applied = self.store.apply_forwarder_progress(Some(seq), count, None);
        applied.unwrap();
        let left = self.outbox.read_batch(seq, ROWS).unwrap().rows.len();
        assert_eq!(self.store.totals().backlog, left as i64);
    }

    fn remove_oldest(&mut self) {
        assert!(self.store.shrink(1, 0, ROWS).unwrap());
    }
}

#[test]
fn the_writer_reads_no_block_for_rows_that_the_forwarder_has_counted() {
    let mut backlog = Backlog::new();
    let count = backlog.count((0, 3000));
    let file = rusqlite::Connection::open(backlog.folder.path().join("history.db")).unwrap();
    assert!(file.execute("DELETE FROM blocks", []).unwrap() > 0);
    let applied = (backlog.store).apply_forwarder_progress(Some(3000), count, None);
    applied.unwrap();
    assert_eq!(backlog.store.totals().backlog, ROWS - 3000);
}

#[test]
fn a_count_of_only_the_latest_of_two_transactions_is_not_used() {
    let mut backlog = Backlog::new();
    backlog.forward_to(3000, backlog.count((1000, 3000)));
}

#[test]
fn a_count_from_before_rows_were_dropped_is_not_used() {
    let mut backlog = Backlog::new();
    let count = backlog.count((0, 3000));
    backlog.remove_oldest();
    backlog.forward_to(3000, count);
}

#[test]
fn a_count_from_before_the_writer_heard_of_a_restored_database_is_not_used() {
    let mut backlog = Backlog::new();
    backlog.forward_to(4000, backlog.count((0, 4000)));
    let count = backlog.count((0, 3000));
    backlog.remove_oldest();
    backlog.forward_to(0, None);
    backlog.forward_to(3000, count);
}
