//! Exports a recording as a demo.

use std::time::Duration;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_games::recordings::Viewer;
use tagfrag_replay::recorded::{DemoExport, ExportError};

use super::thread::Budget;
use super::{Replays, unplayable};

pub(super) const MAX_EXPORTS: usize = 2;
const MAX_WAIT: Duration = Duration::from_secs(10);

fn refusal(error: ExportError) -> ApiError {
    match error {
        ExportError::Recording(error) => unplayable(error),
        other => ErrorCode::NoDemo.because(other),
    }
}

impl Replays {
    /// The recording as a demo that has been played in sync.
    pub async fn export_demo(&self, id: &str, viewer: Viewer) -> Result<Vec<u8>, ApiError> {
        let (id, reader) = (id.to_owned(), viewer.clone());
        let find =
            move |it: &std::sync::Arc<_>| super::Recordings::timeline(it, &id, Some(&reader));
        let (_, header) = self.recordings.run(find).await?;
        DemoExport::check(&header.game).map_err(refusal)?;
        let Ok(_permit) = tokio::time::timeout(MAX_WAIT, self.exports.acquire()).await else {
            return Err(ErrorCode::Full.because(format!(
                "The gateway is exporting {MAX_EXPORTS} demos, which is its limit; try again."
            )));
        };
        let (source, _) = self.load(&header.game).await?;
        let loading = self
            .recordings
            .run(move |it| it.load(&header.id, Some(&viewer)));
        let recording = loading.await?;
        let start = move || {
            let export = DemoExport::start(source, &recording.header.game).map_err(refusal)?;
            Ok((export, recording.log, Budget::default()))
        };
        let mut job = self.thread.run(start).await?;
        loop {
            let slice = move || {
                let ((export, log, budget), mut demo) = (&mut job, None);
                budget.run_slice(|| {
                    demo = export.run_tic(log).map_err(refusal)?;
                    Ok(demo.is_none())
                })?;
                Ok((job, demo))
            };
            match self.thread.run(slice).await? {
                (_, Some(demo)) => return Ok(demo),
                (unfinished, None) => job = unfinished,
            }
        }
    }
}
