//! Finds the smallest parameter at which a fix works.

use std::ops::RangeInclusive;

/// The least value in `range` for which `attempt` gives something, given that every larger one
/// does too. A right `estimate` costs two attempts.
pub(super) fn smallest<T>(
    range: RangeInclusive<u64>,
    estimate: Option<u64>,
    mut attempt: impl FnMut(u64) -> Option<T>,
) -> Option<(u64, T)> {
    let (mut low, mut high) = range.into_inner();
    if low > high {
        return None;
    }
    let first = estimate.map_or(high, |it| it.clamp(low, high));
    let mut hints = vec![first];
    let mut best = None;
    while low <= high {
        let value = hints.pop().unwrap_or(low + (high - low) / 2);
        match attempt(value) {
            Some(result) => {
                best = Some((value, result));
                let Some(below) = value.checked_sub(1) else { break };
                high = below;
                hints.extend((estimate == Some(value)).then_some(high));
            }
            None => {
                low = value + 1;
                // If not even the largest value works, nothing between does.
                hints.extend((best.is_none() && value == first).then_some(high));
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_threshold_whatever_the_estimate() {
        for threshold in 1..=22 {
            for estimate in (0..25).map(Some).chain([None]) {
                let found = smallest(2..=20, estimate, |n| (n >= threshold).then_some(()));
                assert_eq!(found.map(|it| it.0), (threshold <= 20).then_some(threshold.max(2)));
            }
        }
    }
}
