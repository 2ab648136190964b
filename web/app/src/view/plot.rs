//! Columns of numbers, drawn as lines against the first.

use crate::preview::Table;
use yew::prelude::*;

/// The frame inside a picture of 360 by 190.
const LEFT: i32 = 54;
const RIGHT: i32 = 352;
const TOP: i32 = 8;
const BOTTOM: i32 = 168;
const MOST_POINTS: usize = 4000;

#[derive(Clone, Copy)]
struct Range(f64, f64);

impl Range {
    fn of<'a>(values: impl Iterator<Item = &'a f64>) -> Range {
        let finite = values.filter(|value| value.is_finite());
        match finite.fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value))) {
            (low, high) if low < high => Range(low, high),
            (low, high) if low == high => Range(low - low.abs().max(1.0), high + high.abs().max(1.0)),
            _ => Range(0.0, 1.0),
        }
    }

    /// In tenths of a unit.
    fn place(self, value: f64, from: i32, to: i32) -> i32 {
        (10.0 * (f64::from(from) + (value - self.0) / (self.1 - self.0) * f64::from(to - from))) as i32
    }
}

/// To three digits, as JavaScript writes numbers.
fn label(value: f64) -> String {
    let rounded = js_sys::Number::from(value).to_precision(3).map(String::from).unwrap_or_default();
    if (1e3..1e7).contains(&value.abs()) { (value.round() as i32).to_string() } else { rounded }
}

pub fn plot(name: &str, Table { titles, columns }: &Table) -> Html {
    let (xs, series) = (&columns[0], &columns[1..]);
    let (across, up) = (Range::of(xs.iter()), Range::of(series.iter().flatten()));
    let line = |(index, ys): (usize, &Vec<f64>)| {
        let points =
            xs.iter().zip(ys).step_by(xs.len().div_ceil(MOST_POINTS)).filter(|(x, y)| x.is_finite() && y.is_finite());
        let points: Vec<String> =
            points.map(|(&x, &y)| format!("{},{}", across.place(x, LEFT, RIGHT), up.place(y, BOTTOM, TOP))).collect();
        html! { <polyline class={format!("hue-{index}")} transform="scale(0.1)" points={points.join(" ")} /> }
    };
    let text = |x: i32, y: i32, anchor: &'static str, text: String| html! { <text x={x.to_string()} y={y.to_string()} text-anchor={anchor}>{ text }</text> };
    let key = titles[1..columns.len()]
        .iter()
        .enumerate()
        .map(|(index, title)| html! { <span class={format!("key hue-{index}")}>{ title }</span> });
    html! {
        <figure class="plot">
            <svg viewBox="0 0 360 190" role="img" aria-label={format!("Plot of {name}")}>
                <path d={format!("M{LEFT} {TOP}V{BOTTOM}H{RIGHT}")} />
                { text(LEFT - 5, TOP + 8, "end", label(up.1)) }
                { text(LEFT - 5, BOTTOM, "end", label(up.0)) }
                { text(LEFT, BOTTOM + 15, "start", label(across.0)) }
                { text((LEFT + RIGHT) / 2, BOTTOM + 15, "middle", titles[0].clone()) }
                { text(RIGHT, BOTTOM + 15, "end", label(across.1)) }
                { for series.iter().enumerate().map(line) }
            </svg>
            <figcaption>{ for key }</figcaption>
        </figure>
    }
}
