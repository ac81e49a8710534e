//! Measuring rows on several Lisps in turn, and judging them against their targets.

use crate::catalog::{Row, SBCL_VERSION, Source, Target};
use crate::lisp::{Lisp, Workspace};
use crate::process::{ending, outputs_in_turns};
use crate::results::{Build, Figure, Measured, Results, Verdict, median, typical};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::time::Instant;

/// What one process gave.
pub struct Run {
    pub value: f64,
    checksum: String,
    bytes: Option<f64>,
}

/// The words after `tag` on the last line that starts with it.
fn words_after<'a>(output: &'a str, tag: &str) -> Vec<&'a str> {
    let rest = output.lines().rev().find_map(|line| line.trim_start().strip_prefix(tag));
    rest.unwrap_or_default().split_whitespace().collect()
}

/// Reads "RESULT name seconds checksum". The name may hold spaces.
pub fn program_result(lisp: &Lisp, output: &str) -> Result<Run> {
    let parsed = match words_after(output, "RESULT ")[..] {
        [_, .., seconds, checksum] => seconds.parse::<f64>().ok().map(|seconds| (seconds, checksum)),
        _ => None,
    };
    let (seconds, checksum) = parsed.with_context(|| {
        format!("it printed no line \"RESULT name seconds checksum\" on {}. {}", lisp.label, ending(output))
    })?;
    ensure!(
        seconds > 0.0 && seconds.is_finite(),
        "it took {seconds} s on {}, which gives no ratio",
        lisp.label
    );
    Ok(Run { value: seconds * 1e9, checksum: checksum.into(), bytes: None })
}

/// Reads "SAMPLES checksum bytes sample...".
fn row_result(lisp: &Lisp, row: &Row, output: &str) -> Result<Run> {
    let [checksum, bytes, samples @ ..] = &words_after(output, "SAMPLES ")[..] else {
        anyhow::bail!("it printed no samples on {}. {}", lisp.label, ending(output));
    };
    let samples: Vec<f64> = samples.iter().map(|sample| sample.parse()).collect::<Result<_, _>>()?;
    Ok(Run {
        value: typical(&samples, row.is_judged_by_best()),
        checksum: checksum.to_string(),
        bytes: bytes.parse().ok(),
    })
}

/// One run on each of `lisps`. They take turns, sample by sample.
fn run_each(workspace: &Workspace, lisps: &[&Lisp], row: &Row) -> Result<Vec<Run>> {
    match &row.source {
        Source::Program(path) => {
            let run = |&lisp| program_result(lisp, &lisp.output(&mut workspace.program(lisp, path)?)?);
            lisps.iter().map(run).collect()
        }
        Source::Rows(file) => {
            let command = |&lisp| Ok((lisp, workspace.row(lisp, file, "MEASURE", &row.name)?));
            let outputs = outputs_in_turns(lisps.iter().map(command).collect::<Result<_>>()?)?;
            lisps.iter().zip(outputs).map(|(lisp, output)| row_result(lisp, row, &output)).collect()
        }
        Source::StartUp => {
            let mut samples = vec![Vec::new(); lisps.len()];
            for _ in 0..3 + 11 {
                for (lisp, samples) in lisps.iter().zip(&mut samples) {
                    let start = Instant::now();
                    lisp.output(&mut lisp.evaluating("0"))?;
                    samples.push(start.elapsed().as_nanos() as f64);
                }
            }
            let run = |all: Vec<f64>| Run { value: median(&all[3..]), checksum: "0".into(), bytes: None };
            Ok(samples.into_iter().map(run).collect())
        }
    }
}

/// Runs `row` on each Lisp, `runs` times over, starting from either end by turns.
fn measure(workspace: &Workspace, lisps: &[Lisp], row: &Row, runs: usize) -> Result<Measured> {
    let mut figures: Vec<Option<Figure>> = vec![None; lisps.len()];
    let mut first: Option<(String, &str)> = None;
    let mut order: Vec<_> =
        (0..lisps.len()).filter(|&index| !(lisps[index].is_sbcl() && row.is_for_ecl_only())).collect();
    for _ in 0..runs {
        let chosen: Vec<_> = order.iter().map(|&index| &lisps[index]).collect();
        for (&index, run) in order.iter().zip(run_each(workspace, &chosen, row)?) {
            let lisp = &lisps[index];
            let (checksum, label) = first.get_or_insert_with(|| (run.checksum.clone(), &lisp.label));
            ensure!(
                run.checksum == *checksum,
                "the checksum is {checksum} on {label} but {} on {}",
                run.checksum,
                lisp.label
            );
            let figure = figures[index].get_or_insert_default();
            figure.runs.push(run.value);
            figure.bytes_per_call = run.bytes;
        }
        order.reverse();
    }
    let checksum = first.map(|(checksum, _)| checksum).unwrap_or_default();
    let (group, name, unit) = (row.group.into(), row.name.clone(), row.unit.into());
    Ok(Measured { group, name, unit, checksum, figures, target: None, by_best: row.is_judged_by_best() })
}

/// None if there is no target, or the row or the SBCL that it refers to was not measured.
fn judge(target: Target, row: &Measured, earlier: &Results) -> Option<Verdict> {
    let (stock, patched) = (row.value(0)?, row.value(1)?);
    let other = |name| earlier.rows.iter().find(|row| row.name == name);
    let (text, met) = match target {
        Target::None => return None,
        Target::Ratio(limit) => (format!("{limit}"), patched / stock <= limit),
        Target::Extra(limit) => (format!("stock + {limit}"), patched - stock <= limit),
        Target::AtMost(limit) => (format!("at most {limit}"), patched <= limit),
        Target::AtLeast(limit) => (format!("at least {limit}"), patched >= limit),
        Target::GrowthOver(name) => {
            let growth = patched / other(name)?.value(1)?;
            (format!("1, and grows {growth:.1}x of at most 2.0x"), growth <= 2.0 && patched <= stock)
        }
        Target::ScalesLike(name) => {
            let limit = other(name)?.value(1)?.min(1.8);
            (format!("at least {limit:.2}"), patched >= limit)
        }
        Target::OverSbcl(limit) => {
            let (sbcl, version) = earlier.sbcl()?;
            // A packager may add to the number, as in 2.6.5.debian.
            version
                .strip_prefix(SBCL_VERSION)
                .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))?;
            let allocates = row.figures[1].as_ref()?.bytes_per_call.is_some_and(|bytes| bytes > 0.0);
            (format!("{limit} of SBCL"), patched / row.value(sbcl)? <= limit && !allocates)
        }
    };
    Some(Verdict { text, met })
}

/// Gives what could be measured, and a message for each row that could not.
pub fn compare(workspace: &Workspace, lisps: &[Lisp], rows: &[Row], runs: usize) -> (Results, Vec<String>) {
    let build = |lisp: &Lisp| Build { label: lisp.label.clone(), version: lisp.version.clone() };
    let mut results = Results::new(lisps.iter().map(build).collect());
    let mut failures = Vec::new();
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}").expect("a valid template");
    let progress = ProgressBar::new(rows.len() as u64).with_style(style);
    for (done, row) in rows.iter().enumerate() {
        progress.set_message(row.name.clone());
        if progress.is_hidden() {
            eprintln!("Measuring {} ({}/{})", row.name, done + 1, rows.len());
        }
        match measure(workspace, lisps, row, runs) {
            Ok(mut measured) => {
                measured.target = judge(row.target, &measured, &results);
                results.rows.push(measured);
            }
            Err(error) => failures.push(format!("{}: {error:#}", row.name)),
        }
        if row.name == "control" {
            let twice = measure(workspace, &[lisps[0].clone(), lisps[0].clone()], row, runs);
            results.noise = twice.ok().and_then(|twice| twice.ratio(1));
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    (results, failures)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(name: &str, stock: f64, patched: f64) -> Measured {
        let figures = [stock, patched].map(|value| Some(Figure { runs: vec![value], bytes_per_call: None }));
        Measured { name: name.into(), figures: figures.into(), ..Default::default() }
    }

    #[test]
    fn each_kind_of_target_can_be_met_and_missed() {
        let mut earlier = Results::new(Vec::new());
        earlier.rows.push(row("base", 10.0, 1.5));
        for (target, stock, good, bad) in [
            (Target::Ratio(0.1), 100.0, 10.0, 11.0),
            (Target::Extra(5.0), 100.0, 105.0, 106.0),
            (Target::AtMost(5.0), 0.0, 5.0, 6.0),
            (Target::AtLeast(99.0), 0.0, 99.0, 98.0),
            (Target::GrowthOver("base"), 10.0, 3.0, 3.1),
            (Target::GrowthOver("base"), 40.0, 3.0, 3.1),
            (Target::GrowthOver("base"), 2.0, 2.0, 2.1),
            (Target::ScalesLike("base"), 2.0, 1.5, 1.4),
        ] {
            let met = |patched| judge(target, &row("", stock, patched), &earlier).unwrap().met;
            assert!(met(good) && !met(bad), "{target:?}");
        }
    }

    #[test]
    fn only_the_named_sbcl_gives_a_verdict_and_that_by_the_best_samples() {
        let verdict = |version: &str, patched: f64, bytes: f64| {
            let build = |version: &str| Build { label: String::new(), version: version.into() };
            let runs = [vec![50.0], vec![9.0, patched, 9.0], vec![4.0, 2.0, 4.0]];
            let figures = runs.map(|runs| Some(Figure { runs, bytes_per_call: Some(bytes) })).into();
            let results = Results::new(["ECL", "ECL", version].map(build).into());
            judge(Target::OverSbcl(0.5), &Measured { figures, by_best: true, ..Default::default() }, &results)
        };
        let met = |version, patched, bytes| verdict(version, patched, bytes).map(|verdict| verdict.met);
        assert_eq!(met("SBCL 2.6.5", 1.0, 0.0), Some(true));
        assert_eq!(met("SBCL 2.6.5-abc", 1.1, 0.0), Some(false));
        assert_eq!(met("SBCL 2.6.5", 1.0, 16.0), Some(false));
        for other in ["SBCL 2.2.9.debian", "SBCL 2.6.50", "ECL"] {
            assert_eq!(met(other, 1.0, 0.0), None);
        }
    }
}
