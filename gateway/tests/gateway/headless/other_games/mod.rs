//! Heretic, Hexen and Strife, on their placeholder IWADs.

mod controls;
mod course;
mod stats;
