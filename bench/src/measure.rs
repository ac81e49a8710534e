//! Measuring rows on several Lisps in turn.

use crate::catalog::{MEGABYTE, Row, STOCK_SPACED, Source};
use crate::judge::judge;
use crate::lisp::{Lisp, Workspace, loading, measuring_by};
use crate::process::{ending, outputs_at_once, outputs_in_turns};
use crate::progress::Progress;
use crate::results::{Build, Figure, Measured, Results, median, typical};
use anyhow::{Context, Result, ensure};
use std::process::Command;
use std::time::Instant;

/// What one process gave.
#[derive(Default)]
struct Run {
    value: f64,
    checksum: String,
    bytes: Option<f64>,
    peak: Option<f64>,
    hits: Option<f64>,
    /// Whether the value is the time of the whole process.
    is_whole: bool,
}

/// The words after `tag` on the last line that starts with it.
fn words_after<'a>(output: &'a str, tag: &str) -> Vec<&'a str> {
    let rest = output.lines().rev().find_map(|line| line.trim_start().strip_prefix(tag));
    rest.unwrap_or_default().split_whitespace().collect()
}

/// Reads the kernel's "VmHWM: number kB", as bytes. A program that exits without its hooks has none.
fn peak_in(output: &str) -> Option<f64> {
    Some(words_after(output, "VmHWM:").first()?.parse::<f64>().ok()? * 1024.0)
}

/// Runs a program, and reads its "RESULT name seconds checksum". The name may hold spaces.
fn run_program(lisp: &Lisp, command: &mut Command) -> Result<Run> {
    let start = Instant::now();
    let output = lisp.output(command)?;
    let (whole, peak) = (start.elapsed().as_nanos() as f64, peak_in(&output));
    let parsed = match words_after(&output, "RESULT ")[..] {
        [_, .., seconds, checksum] => seconds.parse::<f64>().ok().map(|seconds| (seconds, checksum)),
        _ => None,
    };
    let Some((seconds, checksum)) = parsed else {
        return Ok(Run { value: whole, checksum: "missing".into(), peak, is_whole: true, ..Run::default() });
    };
    ensure!(
        seconds > 0.0 && seconds.is_finite(),
        "it took {seconds} s on {}, which gives no ratio",
        lisp.label
    );
    Ok(Run { value: seconds * 1e9, checksum: checksum.into(), peak, ..Run::default() })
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
        peak: peak_in(output),
        hits: words_after(output, "HITS ").first().and_then(|hits| hits.parse().ok()),
        ..Run::default()
    })
}

fn plain_run(value: f64) -> Run {
    Run { value, checksum: "0".into(), ..Run::default() }
}

/// One run on each of `lisps`.
fn run_each(workspace: &Workspace, lisps: &[&Lisp], row: &Row, is_first: bool) -> Result<Vec<Run>> {
    let read = |outputs: Vec<String>| {
        lisps.iter().zip(outputs).map(|(lisp, output)| row_result(lisp, row, &output)).collect()
    };
    match &row.source {
        Source::Program(path) if row.is_users() => {
            let run = |&lisp| {
                let mut command = workspace.program(lisp, &loading(path), false)?;
                match run_program(lisp, &mut command)? {
                    // That one may have compiled its libraries.
                    run if run.is_whole && is_first => run_program(lisp, &mut command),
                    run => Ok(run),
                }
            };
            lisps.iter().map(run).collect()
        }
        Source::Program(path) | Source::Bytecodes(path) => {
            let commands = |function| -> Result<_> {
                let form = format!("(progn {} {})", measuring_by(function), loading(path));
                let to_bytecodes = matches!(row.source, Source::Bytecodes(_));
                lisps.iter().map(|&lisp| Ok((lisp, workspace.program(lisp, &form, to_bytecodes)?))).collect()
            };
            // Two arms of one build share their compiled files.
            let together = lisps.iter().all(|lisp| lisp.arm.is_none());
            // A process that has compiled the libraries has a larger heap, and would collect less often.
            if is_first {
                outputs_at_once(commands("identity")?, together)?;
            }
            read(outputs_at_once(commands("take-turn")?, together)?)
        }
        Source::Rows(file) => {
            let command = |&lisp| Ok((lisp, workspace.row(lisp, "nil", file, "MEASURE", &row.name)?));
            read(outputs_in_turns(lisps.iter().map(command).collect::<Result<_>>()?)?)
        }
        Source::StartUp => {
            let mut samples = vec![Vec::new(); lisps.len()];
            for _ in 0..3 + 11 {
                for (lisp, samples) in lisps.iter().zip(&mut samples) {
                    let (mut command, start) = (workspace.command(lisp, &["0"])?, Instant::now());
                    lisp.output(&mut command)?;
                    samples.push(start.elapsed().as_nanos() as f64);
                }
            }
            let run = |all: Vec<f64>| plain_run(median(&all[3..]));
            Ok(samples.into_iter().map(run).collect())
        }
        Source::Peak(form) => {
            let run = |&lisp: &&Lisp| {
                let peak = peak_in(&lisp.output(&mut workspace.peak(lisp, form)?)?);
                Ok(plain_run(
                    peak.with_context(|| format!("it printed no peak on {}", lisp.label))? / MEGABYTE,
                ))
            };
            lisps.iter().map(run).collect()
        }
    }
}

/// Runs `row` on each Lisp, several times over, starting from either end by turns.
fn measure(workspace: &Workspace, lisps: &[Lisp], row: &Row, runs: Option<u8>) -> Result<Measured> {
    let mut figures: Vec<Option<Figure>> = vec![None; lisps.len()];
    let mut first: Option<(String, &str)> = None;
    let takes =
        |lisp: &Lisp| !(lisp.is_sbcl() && row.is_for_ecl_only()) && lisp.arm.is_none_or(|arm| row.suits(arm));
    let mut order: Vec<_> = (0..lisps.len()).filter(|&index| takes(&lisps[index])).collect();
    order.retain(|&index| !(row.is_beyond_stock() && (index == 0 || lisps[index].arm == Some(STOCK_SPACED))));
    let mut whole_run = false;
    for round in 0..row.runs(runs) {
        let chosen: Vec<_> = order.iter().map(|&index| &lisps[index]).collect();
        for (&index, run) in order.iter().zip(run_each(workspace, &chosen, row, round == 0)?) {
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
            // A user's program may compile its libraries in its first run.
            figure.peak_bytes = run.peak;
            figure.hits = run.hits.map(|hits| hits.min(figure.hits.unwrap_or(hits)));
            whole_run |= run.is_whole;
        }
        order.reverse();
    }
    let checksum = first.map(|(checksum, _)| checksum).unwrap_or_default();
    let (group, name, unit) = (row.group.into(), row.name.clone(), row.unit.into());
    Ok(Measured {
        group,
        name,
        unit,
        checksum,
        figures,
        target: None,
        by_best: row.is_judged_by_best(),
        whole_run,
    })
}

/// Gives what could be measured, and a message for each row that could not.
pub fn compare(
    workspace: &Workspace,
    lisps: &[Lisp],
    rows: &[Row],
    runs: Option<u8>,
) -> (Results, Vec<String>) {
    let build = |lisp: &Lisp| Build { label: lisp.label.clone(), version: lisp.version.clone() };
    let mut results = Results::new(lisps.iter().map(build).collect());
    let mut failures = Vec::new();
    let mut progress = Progress::new(rows, runs);
    for row in rows {
        progress.begin(row);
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
    }
    progress.finish();
    (results, failures)
}
