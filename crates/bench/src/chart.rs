//! The ratios of a comparison as an SVG bar chart, with a line at parity.

use crate::report::{Comparison, figure};
use quick_xml::escape::escape;

const WIDTH: f64 = 720.0;
const BARS_LEFT: f64 = 170.0;
const BARS_WIDTH: f64 = 490.0;
const BARS_TOP: f64 = 56.0;
const ROW_HEIGHT: f64 = 20.0;

pub fn draw(comparison: &Comparison) -> String {
    let ratios = comparison.ratios();
    let largest = ratios.iter().filter_map(|&(_, ratio)| ratio).fold(1.0, f64::max);
    let scale = BARS_WIDTH / largest;
    let bottom = BARS_TOP + ROW_HEIGHT * ratios.len() as f64;
    let bars = ratios.iter().enumerate().map(|(row, &(name, ratio))| {
        let colour = if row + 1 == ratios.len() { "#c2571a" } else { "#3b76af" };
        bar(BARS_TOP + ROW_HEIGHT * row as f64, name, ratio, scale, colour)
    });
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="22" font-size="14" font-weight="bold">{title}</text>
<text x="12" y="41" fill="#555">{label}</text>
{bars}<path d="M{parity:.1} {BARS_TOP}V{bottom}" stroke="#000" stroke-dasharray="3"/>
</svg>
"##,
        height = bottom + 10.0,
        title = escape(&comparison.title),
        label = escape(comparison.ratio_label()),
        bars = bars.collect::<String>(),
        parity = BARS_LEFT + scale,
    )
}

fn bar(top: f64, name: &str, ratio: Option<f64>, scale: f64, colour: &str) -> String {
    let (length, baseline) = (ratio.unwrap_or(0.0) * scale, top + 12.0);
    format!(
        r#"<text x="{name_end}" y="{baseline}" text-anchor="end">{name}</text>
<rect x="{BARS_LEFT}" y="{top}" width="{length:.1}" height="15" fill="{colour}"/>
<text x="{value_start:.1}" y="{baseline}">{value}</text>
"#,
        name_end = BARS_LEFT - 8.0,
        name = escape(name),
        value_start = BARS_LEFT + length + 6.0,
        value = figure(ratio),
    )
}
