//! The functions that expressions can call.

use std::cmp::Ordering;

use tagfrag_protocol::Value;

use super::operators::{bounded, compare, float, integer, truth};
use super::{Cause, Operator};
use crate::refusal::quote;
use crate::tags::data_type::{describe, whole};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    Not,
    Negate,
    If,
    Abs,
    Min,
    Max,
    Round,
    Floor,
    Ceil,
    Len,
    Lower,
    Upper,
}

/// A function as it is written.
#[derive(Clone, Copy)]
pub(super) struct Signature(&'static str, Function);

const SIGNATURES: [Signature; 10] = [
    Signature("if", Function::If),
    Signature("abs", Function::Abs),
    Signature("min", Function::Min),
    Signature("max", Function::Max),
    Signature("round", Function::Round),
    Signature("floor", Function::Floor),
    Signature("ceil", Function::Ceil),
    Signature("len", Function::Len),
    Signature("lower", Function::Lower),
    Signature("upper", Function::Upper),
];

pub(super) fn find(name: &str) -> Result<Signature, Cause> {
    let mut known = SIGNATURES.into_iter();
    known
        .find(|signature| signature.0.eq_ignore_ascii_case(name))
        .ok_or_else(|| Cause::UnknownName(quote(name), SIGNATURES.map(|s| s.0).join(", ")))
}

impl Signature {
    /// The function, if it takes this many arguments.
    pub(super) fn accept(self, count: usize) -> Result<Function, Cause> {
        let Self(name, function) = self;
        let (fits, wanted) = match function {
            Function::If => (count == 3, "three arguments: condition, then, else"),
            Function::Min | Function::Max => (count >= 2, "two or more arguments"),
            _ => (count == 1, "one argument"),
        };
        fits.then_some(function)
            .ok_or(Cause::Arguments(name, wanted))
    }
}

impl Function {
    /// The result for arguments whose count was accepted and of which none is null.
    pub(super) fn apply(self, arguments: &[Value]) -> Result<Value, Cause> {
        let first = &arguments[0];
        match self {
            Self::Not => Ok(Value::Bool(!truth(first)?)),
            Self::Negate => Operator::Subtract.apply(&Value::Int(0), first),
            // Only the condition is given; the caller evaluates the branch that this picks.
            Self::If => Ok(Value::Bool(truth(first)?)),
            Self::Abs if float(first)? < 0.0 => Self::Negate.apply(arguments),
            Self::Abs => Ok(first.clone()),
            Self::Min => extreme(arguments, Ordering::Less),
            Self::Max => extreme(arguments, Ordering::Greater),
            Self::Round => rounded(first, f64::round),
            Self::Floor => rounded(first, f64::floor),
            Self::Ceil => rounded(first, f64::ceil),
            Self::Len => Ok(Value::Int(text(first)?.chars().count() as i64)),
            Self::Lower => bounded(text(first)?.to_lowercase()),
            Self::Upper => bounded(text(first)?.to_uppercase()),
        }
    }
}

fn extreme(values: &[Value], wanted: Ordering) -> Result<Value, Cause> {
    let mut best = &values[0];
    for value in &values[1..] {
        if compare(value, best)? == wanted {
            best = value;
        }
    }
    Ok(best.clone())
}

fn rounded(value: &Value, round: fn(f64) -> f64) -> Result<Value, Cause> {
    let number = integer(value).or(whole(&Value::Float(round(float(value)?))));
    number.map(Value::Int).ok_or(Cause::Overflow)
}

fn text(value: &Value) -> Result<&str, Cause> {
    match value {
        Value::Text(text) => Ok(text),
        other => Err(Cause::Type("text", describe(other))),
    }
}
