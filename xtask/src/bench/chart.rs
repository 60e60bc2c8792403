//! A bar for each pass, as SVG.

use std::fmt::Write;

const LEFT: f64 = 250.0;
const WIDTH: f64 = 400.0;
const ROW: f64 = 26.0;

/// Draws how many times as fast as LLVM's each pass is.
pub fn draw(ratios: &[(&str, f64)]) -> String {
    let scale = WIDTH / ratios.iter().map(|(_, ratio)| *ratio).fold(1.0, f64::max);
    let (bottom, llvm) = (40.0 + ROW * ratios.len() as f64, LEFT + scale);
    let mut bars = String::new();
    for (row, (pass, ratio)) in ratios.iter().enumerate() {
        let (top, length) = (40.0 + ROW * row as f64, ratio * scale);
        let (baseline, label, figure) = (top + 14.0, LEFT - 8.0, LEFT + length + 6.0);
        _ = writeln!(bars, r#"<text x="{label}" y="{baseline}" text-anchor="end">{pass}</text>"#);
        _ = writeln!(bars, r##"<rect x="{LEFT}" y="{top}" width="{length:.0}" height="19" fill="#3b6ea5"/>"##);
        _ = writeln!(bars, r#"<text x="{figure:.0}" y="{baseline}">{ratio:.1}×</text>"#);
    }
    let (height, caption) = (bottom + 26.0, bottom + 16.0);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="710" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="22" font-weight="bold">Speed of each pass, as a multiple of LLVM 22's</text>
{bars}<path d="M{llvm:.0} 34V{bottom}" stroke="#d95f02" stroke-width="2"/>
<text x="{llvm:.0}" y="{caption}" text-anchor="middle" fill="#d95f02">LLVM</text>
</svg>
"##
    )
}
