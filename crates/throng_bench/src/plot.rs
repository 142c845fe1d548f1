//! Time per tick against agents, as an SVG with two logarithmic axes.

use std::fmt::Write;

/// The colour of each line, and how far its label is lowered: the first and last end close together.
const STYLES: [(&str, i8); 3] = [("#1f6feb", -2), ("#d1242f", 4), ("#6e7781", 12)];
const LEFT: f64 = 70.0;
const TOP: f64 = 20.0;
const WIDTH: f64 = 440.0;
const HEIGHT: f64 = 300.0;

/// Each series has a name and points of agents and milliseconds.
pub fn svg(series: &[(&str, Vec<(f64, f64)>)]) -> Result<String, std::fmt::Error> {
    let decades = |axis: fn(&(f64, f64)) -> f64| {
        let logs = || {
            series
                .iter()
                .flat_map(|(_, points)| points)
                .map(|point| axis(point).log10())
        };
        let low = logs().fold(f64::MAX, f64::min).floor();
        (low, logs().fold(low + 1.0, f64::max).ceil())
    };
    let ((x_low, x_high), (y_low, y_high)) = (decades(|point| point.0), decades(|point| point.1));
    let x = |agents: f64| LEFT + (agents.log10() - x_low) / (x_high - x_low) * WIDTH;
    let y = |ms: f64| TOP + (y_high - ms.log10()) / (y_high - y_low) * HEIGHT;
    let (right, bottom) = (LEFT + WIDTH, TOP + HEIGHT);
    let mut svg = String::from(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="640" height="370" font-family="sans-serif" font-size="13"><rect width="640" height="370" fill="#fff"/>"##,
    );
    for agents in (x_low as i32..=x_high as i32).map(|power| 10_f64.powi(power)) {
        let at = x(agents);
        write!(
            svg,
            r##"<path d="M{at:.0} {TOP}V{bottom}" stroke="#ddd"/>"##
        )?;
        writeln!(
            svg,
            r#"<text x="{at:.0}" y="{}" text-anchor="middle">{agents}</text>"#,
            bottom + 18.0
        )?;
    }
    for ms in (y_low as i32..=y_high as i32).map(|power| 10_f64.powi(power)) {
        let at = y(ms);
        write!(
            svg,
            r##"<path d="M{LEFT} {at:.0}H{right}" stroke="#ddd"/>"##
        )?;
        writeln!(
            svg,
            r#"<text x="{}" y="{at:.0}" dy="4" text-anchor="end">{ms} ms</text>"#,
            LEFT - 6.0
        )?;
    }
    for ((name, points), (colour, lowered)) in series.iter().zip(STYLES) {
        let path: Vec<_> = points
            .iter()
            .map(|&(agents, ms)| format!("{:.1},{:.1}", x(agents), y(ms)))
            .collect();
        write!(
            svg,
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2.5"/>"#,
            path.join(" ")
        )?;
        let end = points.last().map_or(bottom, |point| y(point.1));
        writeln!(
            svg,
            r#"<text x="{}" y="{end:.0}" dy="{lowered}" fill="{colour}">{name}</text>"#,
            right + 8.0
        )?;
    }
    let middle = LEFT + WIDTH / 2.0;
    writeln!(
        svg,
        r#"<text x="{middle}" y="360" text-anchor="middle">wandering agents, against mean time per tick</text></svg>"#
    )?;
    Ok(svg)
}
