//! The geometry of a bar chart, in the units of the template's SVG.

use serde::Serialize;

const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 100.0;
/// A bar for the lowest value must still be visible.
const MIN_BAR_HEIGHT: f64 = 1.5;
/// With fewer values than this, the bars do not grow any wider.
const MIN_SLOTS: usize = 6;
/// Of more values than this, only evenly spaced ones get a bar.
const MAX_BARS: usize = 150;
/// The rest of a slot is the gap to the next bar.
const BAR_SHARE_OF_SLOT: f64 = 0.8;

#[derive(Serialize)]
pub(super) struct Chart {
    title: &'static str,
    subtitle: &'static str,
    /// The labels at the two ends of the vertical axis.
    bottom_label: String,
    top_label: String,
    bar_width: f64,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Bar {
    left: f64,
    height: f64,
    label: String,
}

impl Chart {
    /// `None` if there are no values. The axis covers 0, `goal` and all values.
    pub(super) fn new(
        title: &'static str,
        subtitle: &'static str,
        values: &[f64],
        goal: f64,
    ) -> Option<Self> {
        if values.is_empty() {
            return None;
        }
        let bottom = values.iter().copied().fold(0.0, f64::min);
        let top = values.iter().copied().fold(goal, f64::max);
        let range = (top - bottom).max(f64::EPSILON);
        let values = Vec::from_iter(values.iter().step_by(values.len().div_ceil(MAX_BARS)));
        let slot_width = WIDTH / values.len().max(MIN_SLOTS) as f64;
        let bars = values.into_iter().enumerate().map(|(index, value)| Bar {
            left: index as f64 * slot_width,
            height: ((value - bottom) / range * HEIGHT).max(MIN_BAR_HEIGHT),
            label: value.to_string(),
        });
        Some(Self {
            title,
            subtitle,
            bottom_label: bottom.to_string(),
            top_label: top.to_string(),
            bar_width: slot_width * BAR_SHARE_OF_SLOT,
            bars: bars.collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_covers_zero_the_goal_and_all_values() {
        // The values, the goal, and the heights of the bars.
        let table = [
            ([1.0, 2.0], 4.0, [25.0, 50.0]),
            ([4.0, 8.0], 4.0, [50.0, 100.0]),
            ([-2.0, 0.0], 2.0, [MIN_BAR_HEIGHT, 50.0]),
            ([0.0, 0.0], 0.0, [MIN_BAR_HEIGHT, MIN_BAR_HEIGHT]),
        ];
        for (values, goal, expected) in table {
            let chart = Chart::new("", "", &values, goal).unwrap();
            let heights: Vec<f64> = chart.bars.iter().map(|bar| bar.height).collect();
            assert_eq!(heights, expected, "{values:?}");
        }
    }
}
