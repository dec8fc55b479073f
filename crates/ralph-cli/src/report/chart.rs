//! A bar chart's geometry, in a box of 300 by 100.

use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Chart {
    title: &'static str,
    unit: &'static str,
    low: String,
    high: String,
    width: f64,
    /// Each bar's left edge, height and value.
    bars: Vec<(f64, f64, String)>,
}

impl Chart {
    /// `None` if there is nothing to draw. The scale reaches at least `goal`.
    pub(super) fn new(
        title: &'static str,
        unit: &'static str,
        values: &[f64],
        goal: f64,
    ) -> Option<Self> {
        let (low, high) = (
            values.iter().copied().fold(0.0, f64::min),
            values.iter().copied().fold(goal, f64::max),
        );
        let slot = 300.0 / values.len().max(6) as f64;
        let bar = |(at, value): (usize, &f64)| {
            (
                at as f64 * slot,
                ((value - low) / (high - low).max(f64::EPSILON) * 100.0).max(1.5),
                value.to_string(),
            )
        };
        (!values.is_empty()).then(|| Self {
            title,
            unit,
            low: low.to_string(),
            high: high.to_string(),
            width: slot * 0.8,
            bars: values.iter().enumerate().map(bar).collect(),
        })
    }
}
