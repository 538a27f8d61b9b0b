//! Walks an expression's tree.

use tagfrag_protocol::Value;

use super::operators::truth;
use super::{ExpressionError, Function, Link, Node, Operator};

type Evaluated = Result<Value, ExpressionError>;

pub(super) fn evaluate(node: &Node, inputs: &[Value]) -> Evaluated {
    match node {
        Node::Literal(value) => Ok(value.clone()),
        Node::Input(index) => Ok(inputs[*index].clone()),
        Node::Chain(first, links) => links
            .iter()
            .try_fold(evaluate(first, inputs)?, |left, link| {
                follow(left, link, inputs)
            }),
        Node::Call(column, function, arguments) => call(*column, *function, arguments, inputs),
    }
}

fn follow(left: Value, link: &Link, inputs: &[Value]) -> Evaluated {
    let located = |cause: super::Cause| cause.at(link.column);
    let decisive = match link.operator {
        Operator::And => Some(false),
        Operator::Or => Some(true),
        _ => None,
    };
    if left == Value::Null {
        return Ok(Value::Null);
    }
    // The right side is skipped once the left decides, so that it can guard a division.
    if let Some(decisive) = decisive
        && truth(&left).map_err(located)? == decisive
    {
        return Ok(Value::Bool(decisive));
    }
    match evaluate(&link.operand, inputs)? {
        Value::Null => Ok(Value::Null),
        right => link.operator.apply(&left, &right).map_err(located),
    }
}

fn call(column: usize, function: Function, arguments: &[Node], inputs: &[Value]) -> Evaluated {
    let located = |cause: super::Cause| cause.at(column);
    let (eager, branches) = match function {
        Function::If => arguments.split_at(1),
        _ => (arguments, &[][..]),
    };
    let values = eager.iter().map(|argument| evaluate(argument, inputs));
    let values = values.collect::<Result<Vec<_>, _>>()?;
    if values.contains(&Value::Null) {
        return Ok(Value::Null);
    }
    match (function.apply(&values).map_err(located)?, branches) {
        (Value::Bool(true), [branch, _]) | (_, [_, branch]) => evaluate(branch, inputs),
        (result, _) => Ok(result),
    }
}
