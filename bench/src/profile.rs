//! Where a row or a program spends its time.

use crate::catalog::{Row, Source};
use crate::lisp::{Lisp, Workspace};
use crate::measure::run_program;
use crate::results::write_file;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

const SAMPLES_PER_SECOND: f64 = 2000.0;

/// A function counts for the first share that has a part of its name.
const SHARES: [(&str, &[&str]); 4] = [
    ("collector", &["GC_", "[libgc.", "ecl_alloc", "gfcache_allocate", "gfcache_malloc", "gfcache_refill"]),
    ("hashing", &["hash", "xxh"]),
    (
        "search",
        &["gfc_", "gfcache::", "_cache", "spec_vector", "find_plan", "slot_value", "slot_boundp", "_site_"],
    ),
    (
        "invocation",
        &["_entry", "dispatch", "apply", "APPLY", "_frame", "cl_funcall", "ecl_bds_", "call_step"],
    ),
];

fn share_of(function: &str) -> &'static str {
    let has =
        |parts: &[&str]| !function.starts_with("lisp:") && parts.iter().any(|part| function.contains(part));
    SHARES.iter().find(|(_, parts)| has(parts)).map_or("the rest", |(share, _)| share)
}

/// ECL compiles the Lisp function FOO-BAR to a C function such as `L12foo_bar` or `LC3foo_bar`.
fn readable(symbol: &str, object: &str) -> String {
    let numbered = symbol.strip_prefix("LC").or(symbol.strip_prefix('L')).unwrap_or_default();
    let name = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    if name.len() < numbered.len() {
        format!("lisp:{}", name.replace('_', "-"))
    } else if symbol == "[unknown]" {
        format!("[{}]", object.rsplit('/').next().unwrap_or(object).trim_matches(['[', ']']))
    } else {
        symbol.replace(';', ",")
    }
}

/// The stacks in `perf script`'s output, innermost function first, of the process that came first.
fn stacks(script: &str) -> Vec<Vec<String>> {
    let frame = |line: &str| {
        let (symbol, object) = line.trim().split_once(' ')?.1.split_once(" (")?;
        Some(readable(symbol, object.trim_end_matches(')')))
    };
    let samples = script.split("\n\n").filter_map(|sample| sample.trim_start().split_once('\n'));
    let process = samples.clone().next().map(|(process, _)| process);
    let own = samples.filter(|&(other, _)| Some(other) == process);
    own.map(|(_, frames)| frames.lines().filter_map(frame).collect())
        .filter(|s: &Vec<_>| !s.is_empty())
        .collect()
}

fn perf_record(data: &Path) -> Command {
    let mut command = Command::new("perf");
    command.args(["record", "-q", "-e", "cpu-clock:u", "--call-graph", "dwarf,8192", "--no-buildid-cache"]);
    command.arg(format!("--freq={SAMPLES_PER_SECOND}")).arg("-o").arg(data).arg("--");
    command
}

fn top(title: &str, names: impl Iterator<Item = impl AsRef<str>>, total: usize) -> String {
    let mut counts = BTreeMap::<String, usize>::new();
    names.for_each(|name| *counts.entry(name.as_ref().into()).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let line =
        |(name, count): &(String, usize)| format!("{:7.1}%  {name}\n", 100.0 * *count as f64 / total as f64);
    format!("{title}\n{}", counts.iter().take(20).map(line).collect::<String>())
}

pub fn run(workspace: &Workspace, lisp: &Lisp, row: &Row, output: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let data = scratch.path().join("perf.data");
    let Ok(trial) = perf_record(&data).arg("true").output() else {
        bail!("perf is missing. On Debian: sudo apt-get install linux-perf");
    };
    ensure!(
        trial.status.success(),
        "perf may not record here. Run `sudo sysctl kernel.perf_event_paranoid=2`, and in a container \
         also add `--cap-add PERFMON`. It said:\n{}",
        String::from_utf8_lossy(&trial.stderr)
    );
    let mut plain = match &row.source {
        Source::Rows(file) => workspace.row(lisp, file, "SPIN", &row.name)?,
        Source::Program(path) => workspace.program(lisp, path, false)?,
        Source::Bytecodes(path) => workspace.program(lisp, path, true)?,
        Source::StartUp | Source::Peak(_) => bail!("{} cannot be profiled", row.name),
    };
    // A program's first run compiles.
    run_program(lisp, &mut plain).context(row.name.clone())?;
    let mut recorded = perf_record(&data);
    recorded.arg(plain.get_program()).args(plain.get_args());
    recorded.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    recorded.current_dir(plain.get_current_dir().unwrap_or(Path::new(".")));
    let run = run_program(lisp, &mut recorded)?;
    let seconds = run.value / 1e9;

    let mut script = Command::new("perf");
    let script = script.args(["script", "--no-inline", "-F", "pid,ip,sym,dso", "-i"]).arg(&data).output()?;
    let stacks = stacks(&String::from_utf8_lossy(&script.stdout));
    // A program's timed part is its last, so what came before is loading and compiling.
    let untimed = stacks.len().saturating_sub((seconds * SAMPLES_PER_SECOND) as usize);
    let timed = &stacks[if run.is_whole { 0 } else { untimed }..];
    ensure!(
        !timed.is_empty(),
        "perf took no sample in {seconds} s. {}",
        String::from_utf8_lossy(&script.stderr)
    );

    let title = format!("{} on {}", row.name, lisp.label);
    write_file(output, &flame_graph(title.clone(), timed)?)?;
    let shares = top("Shares", timed.iter().map(|stack| share_of(&stack[0])), timed.len());
    let functions = top("Functions", timed.iter().map(|stack| &stack[0]), timed.len());
    crate::say(&format!(
        "{title}: {} samples{}\n{shares}{functions}Flame graph: {}\n",
        timed.len(),
        if run.is_whole { " of the whole run, as it printed no RESULT line" } else { "" },
        output.display()
    ))
}

fn flame_graph(title: String, stacks: &[Vec<String>]) -> Result<Vec<u8>> {
    let fold = |stack: &Vec<String>| stack.iter().rev().cloned().collect::<Vec<_>>().join(";") + " 1";
    let lines: Vec<_> = stacks.iter().map(fold).collect();
    let (mut options, mut svg) = (inferno::flamegraph::Options::default(), Vec::new());
    options.title = title;
    inferno::flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)?;
    Ok(svg)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = " 7 \n\t 1a gfc_dispatch1 (/l/libgfcache.so.1)\n\t 2b LC3total_price (/a (b)/x.fas)\n\n \
                          8 \n\t 3c main (/usr/bin/cc)\n\n 7 \n\t 4d [unknown] (/l/libgc.so.1)\n\n";

    #[test]
    fn stacks_have_lisp_names_and_no_other_process() {
        assert_eq!(stacks(SCRIPT), [vec!["gfc_dispatch1", "lisp:total-price"], vec!["[libgc.so.1]"]]);
        let shares =
            ["gfc_dispatch1", "[libgc.so.1]", "fixed_entry2", "ecl_gethash", "lisp:hash"].map(share_of);
        assert_eq!(shares, ["search", "collector", "invocation", "hashing", "the rest"]);
    }

    #[test]
    fn names_stay_text_in_the_flame_graph() {
        let svg = flame_graph("<b> & \"c\"".into(), &[vec!["Cache<H>::probe".into()]]).unwrap();
        let svg = String::from_utf8(svg).unwrap();
        assert!(svg.contains("&lt;b&gt; &amp;") && svg.contains("Cache&lt;H&gt;") && !svg.contains("<H>"));
    }
}
