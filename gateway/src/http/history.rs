//! `/api/v1/history`.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use serde::Serialize;

use super::App;
use super::extract::Parameters;
use crate::access::{Action, Caller};
use crate::clock;
use crate::historian::{Query, Series};
use crate::refusal::{Code, Refusal, check_count, quote};

const MAX_PATHS: usize = 32;
const MAX_POINTS: usize = 10_000;
const PARAMETERS: [&str; 8] = [
    "path", "from", "to", "limit", "after", "missing", "format", "buckets",
];

#[derive(Serialize)]
pub(super) struct Answer {
    from: i64,
    to: i64,
    series: Vec<Series>,
}

pub(super) async fn read(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    uri: Uri,
) -> Result<Json<Answer>, Refusal> {
    gateway.access.check(&caller, Action::Browse)?;
    let parameters = Parameters::new(&uri, &PARAMETERS)?;
    let missing_is_empty = match parameters.one("missing")? {
        None => false,
        Some("empty") => true,
        Some(_) => return Err(Code::BadRequest.because("`missing` can only be `empty`.")),
    };
    let query = query(&parameters, clock::now())?;
    let (from, to) = (query.from, query.to);
    let series = gateway.history(&caller, query, missing_is_empty).await?;
    Ok(Json(Answer { from, to, series }))
}

fn query(parameters: &Parameters, now: i64) -> Result<Query, Refusal> {
    if parameters.one("buckets")?.is_some() {
        return Err(Code::Unsupported.because("This version gives raw samples; remove `buckets`."));
    } else if parameters.one("format")?.is_some_and(|name| name != "json") {
        return Err(Code::Unsupported.because("This version gives JSON only; remove `format`."));
    }
    let paths = parameters.all("path");
    check_count(paths.len(), MAX_PATHS, "`path` parameters")?;
    let after = parameters.one("after")?.map(str::parse).transpose()?;
    if after.is_some() && paths.len() > 1 {
        return Err(Code::BadRequest.because("`after` continues one series; give one `path`."));
    }
    let from = parameters.one("from")?.ok_or_else(|| {
        Code::BadTime.because("`from` is missing; add from=-5m for the last five minutes.")
    })?;
    let from = time(from, now)?;
    let to = time(parameters.one("to")?.unwrap_or("now"), now)?;
    if from > to {
        let detail = format!("`from` ({from}) is after `to` ({to}); give the earlier time first.");
        return Err(Code::BadTime.because(detail));
    }
    let paths = paths.into_iter().map(str::parse);
    Ok(Query {
        paths: paths.collect::<Result<_, _>>()?,
        from,
        to,
        limit: parameters.limit(MAX_POINTS)?,
        after,
    })
}

fn time(text: &str, now: i64) -> Result<i64, Refusal> {
    let time = if text == "now" {
        Some(now)
    } else if text.starts_with('-') {
        clock::duration(text).and_then(|back| now.checked_add(back))
    } else {
        // An offset's plus sign arrives as a space unless the client escaped it.
        let repaired = || Some(text.rsplit_once(' ')?).map(|(a, b)| format!("{a}+{b}"));
        (text.parse().ok())
            .or_else(|| clock::from_rfc3339(text))
            .or_else(|| clock::from_rfc3339(&repaired()?))
    };
    time.ok_or_else(|| {
        Code::BadTime.because(format!(
            "{} is not a time; write it as -5m, as epoch milliseconds or as \
             2025-01-31T08:00:00Z, with its offset.",
            quote(text)
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::time;

    #[test]
    fn times_are_relative_absolute_or_refused() {
        const NOW: i64 = 1_000_000_000;
        for (text, expected) in [
            ("now", Some(NOW)),
            ("-250ms", Some(NOW - 250)),
            ("-5m", Some(NOW - 300_000)),
            ("-1h30m", Some(NOW - 5_400_000)),
            ("-2d", Some(NOW - 172_800_000)),
            ("0", Some(0)),
            ("1738310400000", Some(1_738_310_400_000)),
            ("2025-01-31T08:00:00.5Z", Some(1_738_310_400_500)),
            ("2025-01-31T09:00:00+01:00", Some(1_738_310_400_000)),
            ("2025-01-31T09:00:00 01:00", Some(1_738_310_400_000)),
            ("2025-01-31 03:00:00-05:00", Some(1_738_310_400_000)),
            ("2025-01-31 08:00", None),
            ("2025-01-31T08:00:00", None),
            ("31/01/2025", None),
            ("-5", None),
            ("5m", None),
            ("-1mo", None),
            ("", None),
        ] {
            assert_eq!(time(text, NOW).ok(), expected, "{text}");
        }
    }
}
