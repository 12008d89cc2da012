//! Comparing two texts whose numbers may differ a little.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex_lite::Regex;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"-?\d+(\.\d+)?([eE][-+]?\d+)?").expect("the pattern is valid"));

/// Fails unless the texts are alike but for numbers, and those are within `tolerance`.
pub fn largest_difference(native: &str, ours: &str, tolerance: f64) -> Result<f64> {
    ensure!(NUMBER.split(native).eq(NUMBER.split(ours)), "more than its numbers differ");
    let mut largest = 0_f64;
    for (native, ours) in NUMBER.find_iter(native).zip(NUMBER.find_iter(ours)) {
        let (native, ours) = (native.as_str(), ours.as_str());
        let difference = if native == ours {
            0.0
        } else {
            (native.parse::<f64>()? - ours.parse::<f64>()?).abs()
        };
        ensure!(difference <= tolerance, "it has {ours} for {native}");
        largest = largest.max(difference);
    }
    Ok(largest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_may_differ_and_only_a_little() {
        let compare =
            |ours| largest_difference("[1.5, -2E-05]", ours, 0.25).map_err(|it| it.to_string());
        assert_eq!(compare("[1.75, -0.00002]"), Ok(0.25));
        assert_eq!(compare("[1.5, 0.3]"), Err("it has 0.3 for -2E-05".into()));
        for other_shape in ["[1.5, NaN]", "[1.5]", "[1.5, 0, 0]", "(1.5, 0)"] {
            assert_eq!(compare(other_shape), Err("more than its numbers differ".into()));
        }
    }
}
