//! The stretch of time that a trend shows, and the ways of moving it.

const MIN_SPAN_MS: f64 = 1000.0;
const MAX_SPAN_MS: f64 = 366.0 * 86_400_000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub span_ms: f64,
    /// In epoch milliseconds. `None` follows the present.
    pub end: Option<f64>,
}

impl Range {
    /// A range that reaches the present stays with it.
    pub fn new(span_ms: f64, end: Option<f64>, now: f64) -> Self {
        let span_ms = span_ms.clamp(MIN_SPAN_MS, MAX_SPAN_MS);
        let end = end.filter(|&end| end < now).map(|end| end.max(span_ms));
        Self { span_ms, end }
    }

    /// Moves by this share of its own length.
    pub fn shifted(self, share: f64, now: f64) -> Self {
        let end = self.end.unwrap_or(now) + share * self.span_ms;
        // Time has passed since the step back, and a step forward should still undo it.
        let end = Some(end).filter(|end| share < 0.0 || end + self.span_ms * share / 2.0 < now);
        Self::new(self.span_ms, end, now)
    }

    /// A past range keeps its middle.
    pub fn spanning(self, span_ms: f64, now: f64) -> Self {
        let span_ms = Self::new(span_ms, None, now).span_ms;
        let end = self.end.map(|end| end + (span_ms - self.span_ms) / 2.0);
        Self::new(span_ms, end, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_leaves_the_present_and_comes_back_to_it() {
        let (live, now) = (Range::new(8000.0, None, 0.0), 100_000.0);
        assert_eq!(live.spanning(0.0, now), Range::new(MIN_SPAN_MS, None, now));

        let past = live.shifted(-0.5, now);
        assert_eq!(past.end, Some(96_000.0));
        assert_eq!(past.spanning(4000.0, now).end, Some(94_000.0));
        assert_eq!(past.spanning(32_000.0, now).end, None);
        assert_eq!(past.shifted(0.5, now + 1000.0), live);
        assert_eq!(past.shifted(0.5, now + 9000.0).end, Some(now));
    }
}
