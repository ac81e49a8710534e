//! Where a row or a program spends its time. The patched ECL tells that itself, and stock needs perf.

use crate::catalog::{Row, Source};
use crate::lisp::{Lisp, Workspace, loading, measuring_by, path_form};
use crate::process::ending;
use crate::results::write_file;
use anyhow::{Context, Result, bail, ensure};
use inferno::collapse::{Collapse, perf::Folder};
use std::path::Path;
use std::process::Command;

/// A command that runs the work, with ECL's own profiler if there is a file for its `stacks`.
fn spinning(workspace: &Workspace, lisp: &Lisp, row: &Row, stacks: Option<&Path>) -> Result<Command> {
    let stacks = stacks.map_or("nil".into(), path_form);
    let first = format!("(progn {} (set '*stacks* {stacks}))", measuring_by("spin"));
    let (form, to_bytecodes) = match &row.source {
        Source::Rows(file) => return workspace.row(lisp, &first, file, "SPIN", &row.name),
        Source::Program(path) if row.is_users() => {
            (format!("(set '*measure* nil) (funcall 'spin (lambda () {}) 0)", loading(path)), false)
        }
        Source::Program(path) => (loading(path), false),
        Source::Bytecodes(path) => (loading(path), true),
        Source::StartUp | Source::Peak(_) => bail!("{} cannot be profiled", row.name),
    };
    workspace.program(lisp, &format!("(progn {first} {form})"), to_bytecodes)
}

/// The report and the folded stacks of the whole of `command`.
fn by_perf(lisp: &Lisp, command: &Command, data: &Path) -> Result<(String, Vec<u8>)> {
    let mut record = Command::new("perf");
    record.args("record -q -e cpu-clock:u -F 1000 --call-graph dwarf,8192 --no-buildid-cache -o".split(' '));
    record.arg(data).arg("--").arg(command.get_program()).args(command.get_args());
    record.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    lisp.output(record.current_dir(command.get_current_dir().unwrap_or(Path::new(".")))).context(
        "perf did not record. It may need `sudo sysctl kernel.perf_event_paranoid=2`, and in a container \
         `--cap-add PERFMON`",
    )?;
    let read = |options: &str| Command::new("perf").args(options.split(' ')).arg(data).output();
    let mut stacks = Vec::new();
    Folder::default().collapse(&*read("script --no-inline -i")?.stdout, &mut stacks)?;
    let report =
        read("report -q --stdio --no-children --no-inline -g none -s sym --percent-limit 1 -i")?.stdout;
    Ok((String::from_utf8_lossy(&report).replace("\n\n", "\n"), stacks))
}

pub fn run(workspace: &Workspace, lisp: &Lisp, row: &Row, is_stock: bool, output: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("samples");
    let mut plain = spinning(workspace, lisp, row, None)?;
    // A program's first run compiles.
    if is_stock || row.is_users() {
        lisp.output(&mut plain).context(row.name.clone())?;
    }
    let (report, stacks) = if is_stock {
        by_perf(lisp, &plain, &file)?
    } else {
        let printed = lisp.output(&mut spinning(workspace, lisp, row, Some(&file))?)?;
        let start =
            printed.rfind(" ms of CPU time").with_context(|| format!("no profile. {}", ending(&printed)))?;
        let lines = printed[printed[..start].rfind('\n').map_or(0, |at| at + 1)..].split_inclusive('\n');
        (lines.filter(|line| !line.starts_with("VmHWM:")).collect(), std::fs::read(&file)?)
    };
    ensure!(!stacks.is_empty(), "{} ended before the first sample. Make it run for longer.", row.name);

    let (mut options, mut svg) = (inferno::flamegraph::Options::default(), Vec::new());
    options.title = format!("{} on {}", row.name, lisp.label);
    options.count_name = if is_stock { "ns" } else { "µs" }.into();
    inferno::flamegraph::from_reader(&mut options, &*stacks, &mut svg)?;
    write_file(output, &svg)?;
    crate::say(&format!("{}:\n{report}Flame graph: {}\n", options.title, output.display()))
}
