//! Showing how far a run has come, and how long the rest will take.

use crate::catalog::Row;
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};

/// The estimates count as much as this many seconds of the run itself.
const TRUST: f64 = 60.0;

/// About the seconds of one round on a 2.8 GHz Xeon, and those of compiling what the row is the first to need.
fn seconds(row: &Row) -> (f64, f64) {
    match (row.group, row.name.as_str()) {
        (_, "compile-time-containers") => (52.0, 0.0),
        (_, "collected" | "heap-growth" | "spectral-norm") => (19.0, 0.0),
        (_, "calls-beside-defclass" | "reads-beside-defclass") => (20.0, 0.0),
        (_, "accessor-chain-after" | "memory-warm") => (12.0, 0.0),
        (_, "redefine-class" | "redefine-class-6000") => (11.0, 0.0),
        (_, "digest-bytecodes" | "esrap-bytecodes") => (40.0, 0.0),
        ("tables", name) => (if name.starts_with("million") { 25.0 } else { 3.0 }, 0.3),
        (_, "containers" | "flexi") => (6.0, 40.0),
        ("programs", _) => (6.0, 15.0),
        ("bytecodes", _) => (8.0, 2.0),
        ("long-forms", _) => (8.0, 0.0),
        ("costs" | "limits", _) => (3.5, 0.0),
        _ => (1.7, 0.3),
    }
}

/// Seconds for the `left` that were estimated, when the `done` have taken `elapsed`.
fn scale(left: f64, done: f64, elapsed: f64) -> f64 {
    left * (elapsed + TRUST) / (done + TRUST)
}

fn in_words(seconds: f64) -> String {
    if seconds < 60.0 { "under a minute".into() } else { format!("about {:.0} min", seconds / 60.0) }
}

pub struct Progress {
    bar: ProgressBar,
    start: Instant,
    estimates: Vec<f64>,
    begun: usize,
}

impl Progress {
    pub fn new(rows: &[Row], runs: Option<u8>) -> Self {
        let estimate = |row| {
            let (round, compiling) = seconds(row);
            round * f64::from(row.runs(runs)) + compiling
        };
        let estimates: Vec<_> = rows.iter().map(estimate).collect();
        let style = ProgressStyle::with_template("{bar:30} {elapsed} {msg}").expect("a valid template");
        let bar = ProgressBar::new(estimates.iter().sum::<f64>() as u64).with_style(style);
        bar.enable_steady_tick(Duration::from_secs(1));
        Progress { bar, start: Instant::now(), estimates, begun: 0 }
    }

    /// The rows before this one are done.
    pub fn begin(&mut self, row: &Row) {
        let (done, left) = self.estimates.split_at(self.begun);
        let (done, left) = (done.iter().sum(), left.iter().sum());
        self.begun += 1;
        let mut message = format!("Measuring {} ({}/{})", row.name, self.begun, self.estimates.len());
        // Nothing tells how long a user's own program takes.
        if !row.is_users() {
            message += &format!(", {} left", in_words(scale(left, done, self.start.elapsed().as_secs_f64())));
        }
        if self.bar.is_hidden() {
            eprintln!("{message}");
        }
        self.bar.set_position(done as u64);
        self.bar.set_message(message);
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_speed_so_far() {
        assert_eq!(in_words(scale(1200.0, 0.0, 0.0)), "about 20 min");
        assert_eq!(in_words(scale(1200.0, 540.0, 1140.0)), "about 40 min");
        assert_eq!(in_words(scale(100.0, 540.0, 240.0)), "under a minute");
    }
}
