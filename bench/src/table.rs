//! The results as a table, which is also Markdown.

use crate::catalog::{MEGABYTE, is_variant};
use crate::results::{Measured, Results};

pub fn quantity(value: f64, unit: &str) -> String {
    let scales = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let scale = scales.into_iter().find(|&(scale, _)| unit == "ns" && value >= scale);
    let (value, unit) = scale.map_or((value, unit), |(scale, unit)| (value / scale, unit));
    let whole = value.abs() >= 100.0 || matches!(unit, "places" | "entries");
    let decimals = if whole {
        0
    } else if value.abs() >= 10.0 {
        1
    } else {
        2
    };
    format!("{value:.decimals$} {unit}")
}

pub fn cells(row: &Measured, sbcl: Option<usize>) -> Vec<String> {
    let peak = |build: usize| {
        row.peak(build).map(|bytes| format!(", {:.0} MB", bytes / MEGABYTE)).unwrap_or_default()
    };
    let time = |build: usize| {
        let spread = row.figures[build].as_ref().and_then(|figure| figure.spread());
        let spread = spread.map(|spread| format!(" ±{:.0}%", spread * 100.0)).unwrap_or_default();
        row.value(build).map(|value| quantity(value, &row.unit) + &spread + &peak(build)).unwrap_or_default()
    };
    let ratio = |build| row.ratio(build).map(|ratio| format!("{ratio:.3}")).unwrap_or_default();
    let target = row.target.as_ref().map(|t| format!("{} {}", t.text, if t.met { "met" } else { "MISSED" }));
    let bytes = |build: usize| row.figures[build].as_ref()?.bytes_per_call;
    let bytes = bytes(0).zip(bytes(1)).map(|(stock, patched)| format!("{stock:.0} → {patched:.0}"));
    let mut cells = vec![row.name.clone(), time(0), time(1), ratio(1), target.unwrap_or_default()];
    cells.extend((2..row.figures.len()).map(|build| ratio(build) + &peak(build)));
    let over = |sbcl| row.over(sbcl).map(|ratio| format!("{ratio:.2}"));
    cells.extend(sbcl.map(|sbcl| over(sbcl).unwrap_or_default()));
    cells.push(bytes.unwrap_or_default());
    cells
}

/// Patched over `build`, for each kind of work among `rows`, the least first.
pub fn ranking<'a>(rows: impl Iterator<Item = &'a Measured>, build: usize) -> Vec<(f64, &'a str)> {
    let kinds = rows.filter(|row| !is_variant(&row.name));
    let mut ratios: Vec<_> = kinds.filter_map(|row| Some((row.over(build)?, &*row.name))).collect();
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    ratios
}

fn beside_sbcl(results: &Results, sbcl: usize) -> Option<String> {
    let ratios = ranking(results.rows.iter(), sbcl);
    let ((least, best), (most, worst)) = (ratios.first()?, ratios.last()?);
    let faster = ratios.iter().filter(|(ratio, _)| *ratio < 1.0).count();
    Some(format!(
        "Faster than SBCL on {faster} of {} kinds of work. The best is {best}, at {least:.2} of its time, \
         and the worst {worst}, at {most:.2}.\n",
        ratios.len()
    ))
}

pub fn render(results: &Results) -> String {
    let labels: Vec<_> = results.builds.iter().map(|build| build.label.as_str()).collect();
    let sbcl = results
        .sbcl()
        .map(|(index, _)| index)
        .filter(|_| results.rows.iter().any(|row| row.by_best || row.peak(1).is_some()));
    let last: &[&str] = if sbcl.is_some() { &["over SBCL", "bytes per call"] } else { &["bytes per call"] };
    let head = [&["row"], &labels[..2], &["ratio", "target"], &labels[2..], last].concat();
    let mut lines = vec![head.into_iter().map(String::from).collect::<Vec<_>>()];
    lines.extend(results.rows.iter().map(|row| cells(row, sbcl)));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..lines[0].len()).map(width).collect();
    let rule =
        widths.iter().enumerate().map(|(i, &w)| "-".repeat(w.max(2) - 1) + if i == 0 { "-" } else { ":" });
    lines.insert(1, rule.collect());

    let mut text = String::new();
    for line in &lines {
        for (column, (cell, &width)) in line.iter().zip(&widths).enumerate() {
            text += &if column == 0 { format!("| {cell:width$} |") } else { format!(" {cell:>width$} |") };
        }
        text.push('\n');
    }
    let versions: Vec<_> =
        results.builds.iter().take(3).map(|b| format!("{}: {}", b.label, b.version)).collect();
    text += &format!("\n{}. Ratios are over {}.\n", versions.join("; "), labels[0]);
    text.extend(sbcl.and_then(|sbcl| beside_sbcl(results, sbcl)));
    for row in results.rows.iter().filter(|row| row.whole_run) {
        text += &format!(
            "{} printed no line \"RESULT name seconds checksum\", so its whole run was timed, in real time and \
             with start-up and loading. Its answers were not compared.\n",
            row.name
        );
    }
    if let Some(noise) = results.noise {
        text += &format!("Noise: the control row of {0} over {0} is {noise:.3}.\n", labels[0]);
    }
    text
}
