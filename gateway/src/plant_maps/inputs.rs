//! Turns a tag's sample into what an object of a map is told.

use tagfrag_engine::plant::{FULL, ObjectKind, PlantInput, SIGN_COLUMNS};
use tagfrag_games::wads::MapBinding;
use tagfrag_protocol::{Sample, SampleDetails, Value};

/// The range of a tag that states none.
const DEFAULT_RANGE: (f64, f64) = (0.0, 100.0);

/// The games' font has only capitals and some of ASCII's signs.
fn for_sign(text: &str) -> String {
    let start: String = text.chars().take(SIGN_COLUMNS + 1).collect();
    let mut text = deunicode::deunicode_with_tofu(&start, "?").to_ascii_uppercase();
    if text.len() > SIGN_COLUMNS {
        text.replace_range(SIGN_COLUMNS - 2.., "..");
    }
    text
}

/// A number is never cut short. Its unit is left out if there is no room for both.
fn value_line(value: &Value, unit: Option<&str>) -> String {
    let number = match *value {
        Value::Null => return "?".into(),
        Value::Bool(is_true) => return if is_true { "ON" } else { "OFF" }.into(),
        Value::Text(ref text) => return for_sign(text),
        Value::Int(number) if number.unsigned_abs() < 10_u64.pow(15) => number.to_string(),
        Value::Int(number) => format!("{:.4E}", number as f64),
        Value::Float(number) => match number.abs() {
            0.0 | 100.0..1e12 => format!("{number:.0}"),
            1.0..100.0 => format!("{number:.1}"),
            0.01..1.0 => format!("{number:.3}"),
            _ => format!("{number:.2E}"),
        },
    };
    let unit = unit
        .map(for_sign)
        .filter(|unit| number.len() + unit.len() < SIGN_COLUMNS);
    unit.map_or(number.clone(), |unit| format!("{number} {unit}"))
}

/// From -1 to 1, or `None` for a value that is no number.
fn share(kind: ObjectKind, value: &Value, details: &SampleDetails) -> Option<f64> {
    let (min, max) = (
        details.min.unwrap_or(DEFAULT_RANGE.0),
        details.max.unwrap_or(DEFAULT_RANGE.1),
    );
    let number = match *value {
        _ if kind == ObjectKind::Sign => return Some(0.0),
        Value::Bool(is_true) if kind == ObjectKind::Conveyor => {
            return Some(f64::from(is_true) / 2.0);
        }
        Value::Bool(is_true) => return Some(is_true.into()),
        Value::Int(number) => number as f64,
        Value::Float(number) => number,
        Value::Null | Value::Text(_) => return None,
    };
    let share = match kind {
        ObjectKind::Door | ObjectKind::Alarm => (number != 0.0).into(),
        ObjectKind::Conveyor => (number / max.abs().max(min.abs())).clamp(-1.0, 1.0),
        _ if max <= min => return None,
        _ => ((number - min) / (max - min)).clamp(0.0, 1.0),
    };
    Some(share).filter(|it| it.is_finite())
}

/// Appends what an object is told about a sample, or about having none.
pub(super) fn append(
    binding: &MapBinding,
    object: u16,
    sample: Option<(&Sample, &SampleDetails)>,
    batch: &mut Vec<u8>,
) {
    let good = sample.filter(|(sample, _)| sample.quality.is_good());
    let share = good.and_then(|(sample, details)| share(binding.kind, &sample.value, details));
    // Rounding away from zero keeps a slow belt moving, and a nearly empty tank wet.
    let value = share.map(|it| (it.abs() * f64::from(FULL)).ceil().copysign(it) as i16);
    value
        .map_or(PlantInput::Bad, PlantInput::Good)
        .append(object, batch);
    if binding.kind == ObjectKind::Sign {
        let name = binding
            .path
            .as_str()
            .rsplit(['/', ']'])
            .next()
            .unwrap_or_default();
        let (value, quality) = sample.map_or(("?".into(), "No connection"), |(sample, details)| {
            (
                value_line(&sample.value, details.unit.as_deref()),
                sample.quality.level(),
            )
        });
        for (line, text) in (0..).zip([for_sign(name), value, for_sign(quality)]) {
            PlantInput::Line(line, &text).append(object, batch);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_never_shows_a_wrong_number() {
        for (value, unit, line) in [
            (Value::Float(21.46), Some("°C"), "21.5 DEGC"),
            (Value::Float(-0.004), Some("bar"), "-4.00E-3 BAR"),
            (Value::Float(1e300), None, "1.00E300"),
            (Value::Int(i64::MIN), None, "-9.2234E18"),
            (Value::Int(123_456_789_012), Some("bottles"), "123456789012"),
            (
                Value::Text("Füllstand überschritten".into()),
                None,
                "FULLSTAND UBER..",
            ),
        ] {
            assert_eq!(value_line(&value, unit), line);
        }
    }

    #[test]
    fn a_value_is_placed_in_its_tags_range() {
        let range = |min, max| SampleDetails {
            min,
            max,
            ..SampleDetails::default()
        };
        for (kind, value, details, expected) in [
            (
                ObjectKind::Level,
                Value::Float(15.0),
                range(Some(10.0), Some(30.0)),
                Some(0.25),
            ),
            (
                ObjectKind::Level,
                Value::Int(250),
                range(None, None),
                Some(1.0),
            ),
            (
                ObjectKind::Level,
                Value::Int(250),
                range(Some(200.0), None),
                None,
            ),
            (
                ObjectKind::Conveyor,
                Value::Float(-1.0),
                range(Some(0.0), Some(2.0)),
                Some(-0.5),
            ),
            (
                ObjectKind::Door,
                Value::Int(-3),
                range(None, None),
                Some(1.0),
            ),
            (
                ObjectKind::Light,
                Value::Text("on".into()),
                range(None, None),
                None,
            ),
        ] {
            assert_eq!(
                share(kind, &value, &details),
                expected,
                "{kind:?} {value:?}"
            );
        }
    }
}
