//! The manual's figures, from saved results: the README's table, the page of all rows, and the chart.

use crate::catalog::description;
use crate::results::{Measured, Results, write_file};
use crate::table::{cells, ranking};
use anyhow::{Context, Result};
use std::path::Path;

/// Each is a line of the README's table.
const HEADLINES: [(&str, &[&str]); 4] = [
    ("Whole programs, compiled", &["programs"]),
    ("Whole programs, as bytecodes", &["bytecodes"]),
    ("CLOS: calls, slots and making objects", &["calls", "kernels"]),
    ("No CLOS: numbers, arrays, strings and tables", &["core", "tables"]),
];

const HEAD: &str = "| Work | Beside stock ECL | Faster than SBCL | Best, over SBCL's time | Worst |\n";

const TITLES: [(&str, &str); 11] = [
    ("programs", "Programs"),
    ("bytecodes", "Programs as bytecodes"),
    ("calls", "Calls"),
    ("core", "Work between calls"),
    ("tables", "Large hash tables"),
    ("kernels", "Kernels"),
    ("allocation", "Allocation from bytecodes"),
    ("slow-paths", "Slow paths"),
    ("costs", "Defining, compiling and starting"),
    ("long-forms", "Compiling long forms"),
    ("limits", "Memory and threads"),
];

fn line(cells: &[impl AsRef<str>]) -> String {
    format!("|{}\n", cells.iter().map(|cell| format!(" {} |", cell.as_ref())).collect::<String>())
}

fn times(ratio: f64) -> String {
    format!("{:.*}", usize::from(ratio > 0.1), 1.0 / ratio)
}

fn headlines(results: &Results, sbcl: usize) -> Option<String> {
    let mut text = format!("{HEAD}| --- | --- | ---: | --- | --- |\n");
    for (work, groups) in HEADLINES {
        let rows = || results.rows.iter().filter(|row| groups.contains(&&*row.group));
        let (over_stock, over_sbcl) = (ranking(rows(), 0), ranking(rows(), sbcl));
        let gain =
            format!("{} to {} times as fast", times(over_stock.last()?.0), times(over_stock.first()?.0));
        let named = |row: Option<&(f64, &str)>| row.map(|(ratio, name)| format!("{ratio:.2}, `{name}`"));
        let faster = over_sbcl.iter().filter(|(ratio, _)| *ratio < 1.0).count();
        let count = over_sbcl.first().map(|_| format!("{faster} of {}", over_sbcl.len()));
        let beside =
            [count, named(over_sbcl.first()), named(over_sbcl.last())].map(Option::unwrap_or_default);
        text += &line(&[&[work.into(), gain], &beside[..]].concat());
    }
    Some(text)
}

/// A column that would be empty is left out.
fn table(rows: &[&Measured], sbcl: usize) -> String {
    let head =
        ["Row", "What", "Stock", "Patched", "Over stock", "Over SBCL", "Target", "Bytes"].map(String::from);
    let mut lines =
        vec![head, ["---", "---", "---:", "---:", "---:", "---:", "---", "---:"].map(String::from)];
    for row in rows {
        let all = cells(row, Some(sbcl));
        let [name, stock, patched, ratio, target, .., over_sbcl, bytes] = &all[..] else { continue };
        let target = target.replace(" met", "").replace(" MISSED", ", **missed**");
        lines.push(
            [name, description(name), stock, patched, ratio, over_sbcl, &target, bytes].map(String::from),
        );
    }
    let used: Vec<_> =
        (0..8).filter(|&column| lines[2..].iter().any(|line| !line[column].is_empty())).collect();
    lines.iter().map(|cells| line(&used.iter().map(|&column| &cells[column]).collect::<Vec<_>>())).collect()
}

fn page(results: &Results, sbcl: usize) -> String {
    let verdicts = || results.rows.iter().filter_map(|row| row.target.as_ref());
    let mut text = format!(
        "# Every row of the benchmark\n\n\
         `make bench-docs` writes this page from [one run](results.json), of {} and {}. \
         [Measuring it](benchmarks.md#method) has the machine, the method and the meaning of each column.\n\n\
         Of {} targets, **{} are missed**.\n",
        results.builds[0].version,
        results.builds[sbcl].version,
        verdicts().count(),
        verdicts().filter(|verdict| !verdict.met).count(),
    );
    text.extend(results.noise.map(|noise| format!("Stock's `control` row over itself is {noise:.3}.\n")));
    for (group, title) in TITLES {
        let rows: Vec<_> = results.rows.iter().filter(|row| row.group == group).collect();
        text += &format!("\n## {title}\n\n`ROWS={group}`\n\n{}", table(&rows, sbcl));
    }
    text
}

pub fn write(results: &Results, root: &Path) -> Result<()> {
    let (sbcl, _) = results.sbcl().context("the results have no SBCL")?;
    let headlines = headlines(results, sbcl).context("the results lack a group. Measure with ROWS=all")?;
    let readme = std::fs::read_to_string(root.join("README.md")).context("cannot read README.md")?;
    let (before, old) = readme.split_once(HEAD).context("README.md has no table of figures")?;
    let after = old.split_once("\n\n").map_or("", |(_, after)| after);
    write_file(&root.join("README.md"), format!("{before}{headlines}\n{after}").as_bytes())?;
    write_file(&root.join("docs/results.md"), page(results, sbcl).as_bytes())?;
    write_file(&root.join("docs/benchmarks.svg"), crate::chart::render(results)?.as_bytes())
}
