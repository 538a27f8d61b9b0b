//! What watching and recording cost, how far behind a watcher is, and how long a seek takes.

mod audience;
mod delay;
mod hour;
mod overhead;
mod seek;

use crate::browser::block_on;
use crate::options::RunOptions;

pub fn measure(run: RunOptions) {
    audience::measure(run);
    block_on(async {
        delay::measure(run).await;
        seek::measure(run).await;
        overhead::measure(run).await;
    });
}
