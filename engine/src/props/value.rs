//! A prop's value, and the rules for validating it.

use std::fmt;

/// The maximum length of a text value, in bytes.
const MAX_TEXT_BYTES: usize = 1024;
/// The maximum number of items in a list.
const MAX_ITEMS: usize = 64;

/// The value of a prop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the definitions")]
pub enum Value {
    Bool(bool),
    Int(i32),
    Text(String),
    List(Vec<String>),
}

impl Value {
    /// Whether the value is `Bool(true)`.
    pub fn is_true(&self) -> bool {
        *self == Self::Bool(true)
    }

    /// The number, or 0 for a value of another type.
    pub fn int(&self) -> i32 {
        match self {
            Self::Int(number) => *number,
            _ => 0,
        }
    }

    /// The text, or an empty string for a value of another type.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            _ => "",
        }
    }

    /// The items, or an empty slice for a value of another type.
    pub fn list(&self) -> &[String] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// Formats the value for an error message.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "\"{text:.40}\""),
            Self::List(items) => write!(f, "a list of {}", items.len()),
        }
    }
}

/// The set of values that a prop accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropKind {
    /// True or false. Controllers often have only numbers, and anything but 0 is true.
    Bool,
    /// True, false or the word `auto`.
    Auto,
    /// A whole number in this range, both ends included.
    Int(i32, i32),
    /// One of these words, ignoring case.
    Choice(&'static [&'static str]),
    /// Empty, or one of these words in any case. A word that ends with a colon is followed by a name.
    Source(&'static [&'static str]),
    /// Any text.
    Text,
    /// A list of texts. When given as a single text, the items are separated by this character.
    List(char),
}

impl PropKind {
    /// Converts `value` to this kind, or returns `None` if it is invalid. Text is parsed, because
    /// HTML attributes are always text.
    pub(super) fn accept(self, value: &Value) -> Option<Value> {
        let word = |word: &str| value.text().trim().eq_ignore_ascii_case(word);
        match (self, value) {
            (_, Value::Text(text)) if text.len() > MAX_TEXT_BYTES || text.contains('\0') => None,
            (Self::Bool, Value::Bool(_)) | (Self::Text, Value::Text(_)) => Some(value.clone()),
            (Self::Bool, Value::Int(number)) => Some(Value::Bool(*number != 0)),
            (Self::Bool, Value::Text(_)) if word("true") || word("1") => Some(Value::Bool(true)),
            (Self::Bool, Value::Text(_)) if word("false") || word("0") => Some(Value::Bool(false)),
            (Self::Auto, _) if word("auto") => Some("auto".into()),
            (Self::Auto, _) => Self::Bool.accept(value),
            (Self::Int(low, high), Value::Int(number)) => {
                (low..=high).contains(number).then_some(Value::Int(*number))
            }
            (Self::Int(..), Value::Text(text)) => {
                self.accept(&Value::Int(text.trim().parse().ok()?))
            }
            (Self::Text, Value::Int(number)) => Some(Value::Text(number.to_string())),
            (Self::Choice(words), Value::Text(_)) => {
                words.iter().find(|w| word(w)).map(|&w| w.into())
            }
            (Self::Source(_), Value::Text(_)) if word("") => Some("".into()),
            (Self::Source(words), Value::Text(text)) => words.iter().find_map(|&word| {
                let (start, name) = text.trim().split_at_checked(word.len())?;
                let fits =
                    start.eq_ignore_ascii_case(word) && word.ends_with(':') != name.is_empty();
                fits.then(|| Value::Text([word, name.trim()].concat()))
            }),
            (Self::List(separator), Value::Text(text)) => {
                let items = text
                    .split(separator)
                    .map(str::trim)
                    .filter(|i| !i.is_empty());
                self.accept(&Value::List(items.map(String::from).collect()))
            }
            (Self::List(_), Value::List(items)) => {
                let fits = |item: &String| Self::Text.accept(&item.as_str().into()).is_some();
                (items.len() <= MAX_ITEMS && items.iter().all(fits)).then(|| value.clone())
            }
            _ => None,
        }
    }
}

/// Describes the accepted values for an error message.
impl fmt::Display for PropKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("true or false"),
            Self::Auto => f.write_str("true, false or auto"),
            Self::Int(low, high) => write!(f, "a whole number from {low} to {high}"),
            Self::Choice(words) => write!(f, "one of {}", words.join(", ")),
            Self::Source(words) => {
                write!(f, "one of {}, with a name after the colon", words.join(" "))
            }
            Self::Text => write!(f, "text of at most {MAX_TEXT_BYTES} bytes"),
            Self::List(_) => write!(f, "a list of at most {MAX_ITEMS} texts"),
        }
    }
}
