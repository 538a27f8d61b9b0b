//! The task of one log that a page has open. It runs on the watchers' thread, so the page's other
//! requests wait neither for the disk nor for the log's scanner.

use std::sync::Arc;
use std::time::Duration;

use tagfrag_base::api_error::ApiError;
use tagfrag_games::recordings::{LogWriter, Recordings, SoloClaim};
use tagfrag_protocol::{Id, Reply, Turn};
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::audience::report_audience;
use super::{Mailbox, error_reply};

/// A turn waits no longer than this for a disk that is slow.
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

pub(super) enum UploadInput {
    Update(Box<SoloClaim>),
    Append {
        offset: u32,
        bytes: Vec<u8>,
        is_last: bool,
    },
    PassControls,
    End,
}

pub(super) struct Upload {
    pub recordings: Arc<Recordings>,
    pub mailbox: Arc<Mailbox>,
    pub id: Id,
}

impl Upload {
    /// Runs until the page closes the log or is gone, or until a request is refused.
    pub async fn run(self, claim: SoloClaim, mut inputs: mpsc::Receiver<UploadInput>) {
        let result = self.serve(claim, &mut inputs).await;
        // The id must be free before the page hears of the refusal.
        drop(inputs);
        if let Err(error) = result {
            self.mailbox.push(error_reply(self.id, &error));
        }
    }

    async fn serve(
        &self,
        claim: SoloClaim,
        inputs: &mut mpsc::Receiver<UploadInput>,
    ) -> Result<(), ApiError> {
        let id = self.id;
        let writer = self.recordings.run(|it| it.open_solo(claim)).await?;
        self.mailbox.push(Reply::Recording {
            id,
            recording: writer.log().id().into(),
            length: writer.length(),
        });
        let (audience, (_, seat)) = (writer.log().audience().clone(), watch::channel(Some(0)));
        let reports = report_audience(audience, seat, id, self.mailbox.clone());
        let mut reports = Some(AbortOnDropHandle::new(tokio::spawn(reports)));
        while let Some(input) = inputs.recv().await {
            // Once the controls have been passed, the page's last requests change nothing.
            let has_controls = reports.is_some();
            match input {
                UploadInput::Update(claim) if has_controls => writer.update(*claim)?,
                UploadInput::Update(_) => {}
                UploadInput::Append {
                    offset,
                    bytes,
                    is_last,
                } => {
                    if has_controls {
                        writer.append(offset as usize, &bytes)?;
                    }
                    if is_last {
                        writer.end();
                        inputs.close();
                        drop(reports);
                        if writer.log().is_kept() {
                            self.recordings.flush().await?;
                        }
                        self.mailbox.push(Reply::Done { id });
                        break;
                    }
                }
                UploadInput::PassControls => {
                    let player = self.pass_controls(&writer).await?;
                    reports.take_if(|_| player.is_some());
                    let player = player.unwrap_or_default();
                    self.mailbox.push(Reply::Passed { id, player });
                }
                UploadInput::End => {
                    writer.end();
                    break;
                }
            }
        }
        Ok(())
    }

    /// Returns who has the controls now, if anybody wanted them.
    async fn pass_controls(&self, writer: &LogWriter) -> Result<Option<String>, ApiError> {
        let Some((next, length)) = writer.pass_controls()? else {
            return Ok(None);
        };
        // The new owner is stored with the log, so that the turn survives a crash. A disk that fails
        // does not stop the game.
        let _ = tokio::time::timeout(FLUSH_PATIENCE, self.recordings.flush()).await;
        (next.notify)(Turn::Solo(length));
        Ok(Some(next.name))
    }
}
