//! The bar chart in docs/performance.md.

pub fn write(rates: &[(&str, f64)]) {
    let most = rates.iter().map(|(_, rate)| *rate).fold(0.0, f64::max);
    let bar = |(row, (name, rate)): (usize, &(&str, f64))| {
        let y = 48 + 34 * row;
        let width = (rate / most * 380.0).round();
        let colour = if name.starts_with("Diptych") {
            "#a8321f"
        } else {
            "#9a948a"
        };
        format!(
            r#"<g transform="translate(215 {y})"><text x="-10" y="17" text-anchor="end">{name}</text><rect width="{width}" height="24" fill="{colour}"/><text x="{}" y="17">{rate:.0}</text></g>"#,
            width + 8.0
        ) + "\n"
    };
    let chart = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{}" font-family="sans-serif" font-size="14">
<rect width="100%" height="100%" fill="white"/>
<text x="16" y="28" font-weight="bold">Requests a second for one 16 KB page</text>
{}</svg>
"#,
        56 + 34 * rates.len(),
        rates.iter().enumerate().map(bar).collect::<String>()
    );
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("performance.svg");
    std::fs::write(&path, chart).unwrap();
    println!("The plot is {}", path.display());
}
