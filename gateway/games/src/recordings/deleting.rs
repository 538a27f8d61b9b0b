//! Deletes a recording at a person's request, and keeps those that rank from being deleted otherwise.

use std::collections::HashSet;

use tagfrag_base::api_error::{ApiError, ErrorCode};

use super::writer::WriterInput;
use super::{Recordings, Viewer};

impl Recordings {
    /// Exempts exactly these recordings from the retention and the size limit. The set is stored, and
    /// applies until the next call. This does not block.
    pub fn keep_while_ranked(&self, ids: HashSet<String>) {
        if let Ok(started) = self.started() {
            let _ = started.writer.send(WriterInput::Ranked(ids));
        }
    }

    /// Calls `listener` with the id of each recording that a person deletes. It may block.
    pub fn on_deleted(&self, listener: impl Fn(&str) + Send + Sync + 'static) {
        self.deletion_listeners.lock().push(Box::new(listener));
    }

    /// Deletes a recording. If its game is still being played, no more of it is kept. This blocks.
    pub fn delete(&self, id: &str, viewer: &Viewer) -> Result<(), ApiError> {
        // An administrator can delete even a live game that nobody may watch.
        let rights = Some(viewer).filter(|it| !it.is_administrator());
        let (summary, _) = self.timeline(id, rights)?;
        if !viewer.may_delete(&summary) {
            return Err(ErrorCode::Forbidden.because(
                "A recording can be deleted by its only player, if they played it signed in, or by an administrator.",
            ));
        }
        self.with_store(|store| store.delete_for_good(id))?;
        let mut registry = self.registry.lock();
        let loaded = registry.loaded.remove(id).and_then(|log| log.upgrade());
        for log in loaded.iter().chain(registry.open.get(id)) {
            log.state.lock().is_deleted = true;
        }
        drop(registry);
        self.notify_change();
        (self.deletion_listeners.lock().iter()).for_each(|listener| listener(id));
        Ok(())
    }
}
