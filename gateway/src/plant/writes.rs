//! A write on its way from the gateway to a device's connection, and its answer.

use std::time::Duration;

use tagfrag_protocol::Value;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use super::devices::Link;
use crate::refusal::{Code, Refusal};

/// As many as one request may hold.
const MAX_WAITING_WRITES: usize = 1000;
/// From the request to the device's answer.
const WRITE_LIMIT: Duration = Duration::from_secs(5);

/// The writes for one connection. Dropping it refuses those that have not been taken.
pub struct Writes(mpsc::Receiver<Write>);

/// A value to be sent to a point, once.
#[derive(Debug)]
pub struct Write {
    /// The tag's place in [`Device::tags`](super::Device::tags).
    pub point: usize,
    /// Of the tag's type.
    pub value: Value,
    answer: oneshot::Sender<Result<(), Refusal>>,
}

/// A write that is on its way.
pub struct Pending {
    device: String,
    deadline: Instant,
    answer: oneshot::Receiver<Result<(), Refusal>>,
}

impl Writes {
    /// Makes these the writes of `link`, in place of any earlier connection's.
    pub(super) fn open(link: &Link) -> Self {
        let (sender, receiver) = mpsc::channel(MAX_WAITING_WRITES);
        *link.writes.lock() = Some(sender);
        Self(receiver)
    }

    /// The next write whose caller still waits. It may be raced in a `select!`.
    pub async fn next(&mut self) -> Write {
        while let Some(write) = self.0.recv().await {
            if !write.answer.is_closed() {
                return write;
            }
        }
        std::future::pending().await
    }
}

impl Write {
    /// Tells the caller what became of it. If it is dropped instead, they hear that nobody knows.
    pub fn answer(self, outcome: Result<(), Refusal>) {
        let _ = self.answer.send(outcome);
    }
}

pub(super) fn send(link: &Link, point: usize, value: Value) -> Result<Pending, Refusal> {
    let (answer, receiver) = oneshot::channel();
    let write = Write {
        point,
        value,
        answer,
    };
    let device = link.name.clone();
    let is_in_force = link.points.borrow().has(point);
    let connection = link.writes.lock();
    match connection.as_ref().filter(|_| is_in_force).map(|way| way.try_send(write)) {
        Some(Ok(())) => Ok(Pending {
            device,
            deadline: Instant::now() + WRITE_LIMIT,
            answer: receiver,
        }),
        Some(Err(TrySendError::Full(_))) => Err(Code::Full.because(format!(
            "{MAX_WAITING_WRITES} writes wait for {device}, so this one was not sent; write less often."
        ))),
        _ => Err(Code::DeviceUnavailable.because(format!(
            "{device} is not connected, so nothing was written; write again once it is."
        ))),
    }
}

impl Pending {
    /// The device's answer.
    pub async fn outcome(self) -> Result<(), Refusal> {
        match timeout_at(self.deadline, self.answer).await {
            Ok(Ok(outcome)) => outcome,
            _ => Err(Code::WriteUnconfirmed.because(format!(
                "{} did not confirm the write. It will not be sent again; read the tag to see \
                 whether it took effect.",
                self.device
            ))),
        }
    }
}
