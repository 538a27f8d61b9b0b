//! Tags: their paths, types and expressions, and the store in which everything else meets.

mod data_type;
mod definition;
mod expression;
mod path;
mod reference;
mod store;

pub use data_type::{DataType, MAX_TEXT_BYTES, ValueError};
pub use definition::{Origin, TagDefinition};
pub use expression::{Expression, ExpressionError};
pub use path::{PathError, TagPath, fold_case, is_name_character};
pub use reference::{Property, Reference};
pub use store::{Change, ListedAlarm, Reading, Store, Subscription, Tag, WriteError};
