//! Running a Lisp's command to its end, alone or taking turns with others.

use crate::lisp::Lisp;
use anyhow::{Context, Result, bail};
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// What a process prints before it reads a line of input, which is its turn.
const WAITING: &str = "WAITING\n";

struct Process<'a> {
    lisp: &'a Lisp,
    child: Child,
    log: File,
    turns: usize,
}

impl<'a> Process<'a> {
    fn start(lisp: &'a Lisp, command: &mut Command, input: Stdio) -> Result<Self> {
        let log = tempfile::tempfile()?;
        command.stdin(input).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let child = command.spawn().with_context(|| format!("cannot run {:?}", command.get_program()))?;
        Ok(Process { lisp, child, log, turns: 0 })
    }

    fn printed(&self) -> Result<String> {
        let mut bytes = vec![0; self.log.metadata()?.len() as usize];
        self.log.read_exact_at(&mut bytes, 0)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// True once the process waits for a turn, and false once it has ended well.
    fn wants_turn(&mut self) -> Result<bool> {
        let (start, timeout) = (Instant::now(), self.lisp.timeout);
        let failure = loop {
            match self.child.try_wait()? {
                Some(status) if status.success() => return Ok(false),
                Some(status) => break format!("failed ({status})"),
                None if self.child.stdin.is_some()
                    && self.printed()?.matches(WAITING).count() > self.turns =>
                {
                    return Ok(true);
                }
                None if start.elapsed() > timeout => {
                    break format!("was stopped after {timeout:?}; --timeout changes that");
                }
                None => std::thread::sleep((start.elapsed() / 200).min(Duration::from_millis(50))),
            }
        };
        bail!("it {failure} on {}. {}", self.lisp.label, ending(&self.printed()?))
    }

    /// Only the main thread moves to `cpu`.
    fn give_turn(&mut self, cpu: &CpuSet) -> Result<()> {
        sched_setaffinity(Some(Pid::from_child(&self.child)), cpu).context("cannot choose its CPU")?;
        self.turns += 1;
        Ok(self.child.stdin.as_ref().context("it has no input")?.write_all(b"\n")?)
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Lisp {
    /// Runs `command` to its end, and gives all that it printed.
    pub fn output(&self, command: &mut Command) -> Result<String> {
        let mut process = Process::start(self, command, Stdio::null())?;
        process.wants_turn()?;
        process.printed()
    }
}

/// Each process as it waits for its first turn, or has ended, and the CPU for all their turns.
/// A shared machine's speed can halve from one second to the next, and differs between its CPUs.
fn started(commands: Vec<(&Lisp, Command)>, together: bool) -> Result<(Vec<(bool, Process<'_>)>, CpuSet)> {
    let mut processes = Vec::new();
    for (lisp, mut command) in commands {
        let mut process = Process::start(lisp, &mut command, Stdio::piped())?;
        processes.push((together || process.wants_turn()?, process));
    }
    for (waiting, process) in processes.iter_mut().filter(|_| together) {
        *waiting = process.wants_turn()?;
    }
    let mut cpu = CpuSet::new();
    cpu.set(sched_getcpu());
    Ok((processes, cpu))
}

/// Gives what each command printed. One runs at a time.
pub fn outputs_in_turns(commands: Vec<(&Lisp, Command)>) -> Result<Vec<String>> {
    let (mut processes, cpu) = started(commands, false)?;
    while processes.iter().any(|(waiting, _)| *waiting) {
        for (waiting, process) in processes.iter_mut().filter(|(waiting, _)| *waiting) {
            process.give_turn(&cpu)?;
            *waiting = process.wants_turn()?;
        }
    }
    processes.iter().map(|(_, process)| process.printed()).collect()
}

/// Likewise, for work that is too long for turns. Each has one turn and all have it at once, so that the kernel
/// switches between them every few milliseconds. If they start `together`, they also load side by side.
pub fn outputs_at_once(commands: Vec<(&Lisp, Command)>, together: bool) -> Result<Vec<String>> {
    let (mut processes, cpu) = started(commands, together)?;
    for (_, process) in processes.iter_mut().filter(|(waiting, _)| *waiting) {
        process.give_turn(&cpu)?;
    }
    processes.iter_mut().map(|(_, process)| process.wants_turn().and_then(|_| process.printed())).collect()
}

/// The end of a process's output, for a message.
pub fn ending(output: &str) -> String {
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let shown = lines[lines.len().saturating_sub(15)..].iter().map(|line| format!("\n  | {line:.300}"));
    if lines.is_empty() {
        "It printed nothing.".into()
    } else {
        format!("Its output ends:{}", shown.collect::<String>())
    }
}
