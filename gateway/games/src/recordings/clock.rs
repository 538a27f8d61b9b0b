//! Works out when each tic was played, from when the tics arrive.
//!
//! A tic was played before it arrived, and no game runs faster than 35 tics a second. So tics that
//! come late look like a pause, until later ones show that they had only been held up on the way.

use tagfrag_engine::TICS_PER_SECOND;
use tagfrag_recording::ClockPoint;

/// A log may be this far from its clock before the clock changes.
const TOLERANCE_MS: i64 = 250;
const MAX_POINTS: usize = 4096;

pub(super) fn duration_ms(tics: u32) -> i64 {
    i64::from(tics) * 1000 / i64::from(TICS_PER_SECOND)
}

/// When tic 0 would have been, had the game never stood still before `point`.
fn origin(point: &ClockPoint) -> i64 {
    point.time - duration_ms(point.tic)
}

/// When `tic` began, if it is not before the clock's last point.
pub(super) fn time_of_late_tic(clock: &[ClockPoint], tic: u32) -> Option<i64> {
    clock.last().map(|last| origin(last) + duration_ms(tic))
}

/// Notes that the tics `from..to` have arrived at `now`. Returns whether the clock has changed.
pub(super) fn on_arrival(clock: &mut Vec<ClockPoint>, from: u32, to: u32, now: i64) -> bool {
    let new_origin = now - duration_ms(to);
    let is_near = |point: &ClockPoint| (origin(point) - new_origin).abs() <= TOLERANCE_MS;
    if from == to || clock.last().is_some_and(is_near) {
        return false;
    }
    let mut tic = from;
    while let Some(late) = clock.pop_if(|point| origin(point) > new_origin + TOLERANCE_MS) {
        tic = late.tic;
    }
    if clock.len() >= MAX_POINTS {
        *clock = clock.iter().copied().step_by(2).collect();
    }
    if !clock.last().is_some_and(is_near) {
        let time = new_origin + duration_ms(tic);
        clock.push(ClockPoint { tic, time });
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The points after each `(tics so far, time)` has arrived.
    fn points(arrivals: &[(u32, i64)]) -> Vec<(u32, i64)> {
        let (mut clock, mut from) = (Vec::new(), 0);
        for &(to, now) in arrivals {
            on_arrival(&mut clock, std::mem::replace(&mut from, to), to, now);
        }
        clock.iter().map(|point| (point.tic, point.time)).collect()
    }

    #[test]
    fn steady_play_has_one_point_and_a_pause_adds_one() {
        assert_eq!(points(&[(35, 1000), (70, 2200), (105, 2900)]), [(0, 0)]);
        let paused = points(&[(35, 1000), (70, 62_000), (105, 63_000)]);
        assert_eq!(paused, [(0, 0), (35, 61_000)]);
    }

    #[test]
    fn tics_that_were_held_up_by_an_outage_get_their_true_times() {
        let outage = [(35, 1000), (70, 4000), (105, 4001), (140, 4002)];
        assert_eq!(points(&outage), [(0, 0)]);
        let late_game = [(350, 100_000), (700, 100_000), (1050, 100_000)];
        assert_eq!(points(&late_game), [(0, 70_000)]);
    }

    #[test]
    fn a_game_of_endless_pauses_has_a_bounded_clock() {
        let arrivals = Vec::from_iter((1..20_000).map(|tic| (tic, i64::from(tic) * 1000)));
        let points = points(&arrivals);
        assert!(points.len() <= MAX_POINTS && points.is_sorted() && points[0].0 == 0);
    }
}
