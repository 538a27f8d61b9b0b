//! Tags: their paths, types and expressions, and the store in which everything else meets.

mod data_type;
mod definition;
mod expression;
mod overlay;
mod path;
mod reference;
mod sampling;
mod store;

pub use data_type::{DataType, MAX_TEXT_BYTES, ValueError};
pub use definition::{Origin, TagDefinition};
pub use expression::{Expression, ExpressionError};
pub use overlay::{Overlay, Pattern};
pub use path::{PathError, TagPath, fold_case, is_name_character};
pub use reference::{Property, Reference};
pub use sampling::Sampling;
pub use store::{
    Absence, AlarmChanges, Archive, Change, Entry, Observed, Reading, Response, Store,
    Subscription, Tag, WriteError,
};
