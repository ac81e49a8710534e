//! The results of a run, and their file.
//!
//! A file holds all that its table shows, targets too, so it reads the same in every later release.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::Path;

/// Format 2 adds `by_best` and `whole_run` to a row, and `peak_bytes` and `hits` to a figure.
const FORMAT: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Results {
    format: u64,
    /// The baseline, the build that is judged, and any others.
    pub builds: Vec<Build>,
    /// The control row's ratio of stock to stock.
    pub noise: Option<f64>,
    pub rows: Vec<Measured>,
}

#[derive(Serialize, Deserialize)]
pub struct Build {
    pub label: String,
    pub version: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Measured {
    pub group: String,
    pub name: String,
    pub unit: String,
    pub checksum: String,
    /// One for each build.
    pub figures: Vec<Option<Figure>>,
    pub target: Option<Verdict>,
    /// Whether its figures are best samples, and not medians.
    #[serde(default)]
    pub by_best: bool,
    /// Whether it is a program that did not time itself.
    #[serde(default)]
    pub whole_run: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Figure {
    /// Each process's median, or its best sample.
    pub runs: Vec<f64>,
    pub bytes_per_call: Option<f64>,
    /// The most memory that a program's last process had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_bytes: Option<f64>,
    /// The percentage of calls that hit the cache, in the worst process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hits: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub text: String,
    pub met: bool,
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

pub fn typical(values: &[f64], by_best: bool) -> f64 {
    if by_best { values.iter().copied().fold(f64::INFINITY, f64::min) } else { median(values) }
}

impl Figure {
    /// Half the range of the runs, over their median.
    pub fn spread(&self) -> Option<f64> {
        let extreme = |pick: fn(f64, f64) -> f64| self.runs.iter().copied().reduce(pick);
        let spread = (extreme(f64::max)? - extreme(f64::min)?) / 2.0 / median(&self.runs).abs();
        (self.runs.len() > 1 && spread.is_finite()).then_some(spread)
    }
}

impl Measured {
    pub fn value(&self, build: usize) -> Option<f64> {
        self.figures[build].as_ref().map(|figure| typical(&figure.runs, self.by_best))
    }

    pub fn peak(&self, build: usize) -> Option<f64> {
        self.figures[build].as_ref()?.peak_bytes
    }

    /// Patched over another build.
    pub fn over(&self, build: usize) -> Option<f64> {
        Some(self.value(1)? / self.value(build)?)
    }

    /// Over the baseline, where that means something.
    pub fn ratio(&self, build: usize) -> Option<f64> {
        let ratio = self.value(build)? / self.value(0)?;
        (matches!(&*self.unit, "ns" | "B" | "MB") && ratio.is_finite()).then_some(ratio)
    }
}

impl Results {
    pub fn new(builds: Vec<Build>) -> Self {
        Results { format: FORMAT, builds, noise: None, rows: Vec::new() }
    }

    /// The index of SBCL among the builds, and its version's number.
    pub fn sbcl(&self) -> Option<(usize, &str)> {
        let mut others = self.builds.iter().enumerate().skip(2);
        others.find_map(|(index, build)| Some((index, build.version.strip_prefix("SBCL ")?)))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        write_file(path, (serde_json::to_string_pretty(self)? + "\n").as_bytes())
    }

    pub fn load(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let value: serde_json::Value = serde_json::from_str(&text).context("it is not JSON")?;
        let format =
            value["format"].as_u64().context("it has no format version, so it holds no saved results")?;
        ensure!(
            (1..=FORMAT).contains(&format),
            "it has format {format}, and this runner reads up to format {FORMAT}"
        );
        let results = Results { format: FORMAT, ..serde_json::from_str(&text)? };
        ensure!(results.builds.len() >= 2, "it has fewer than two builds");
        for row in &results.rows {
            let whole = row.figures.iter().flatten().all(|figure| !figure.runs.is_empty());
            ensure!(whole && row.figures.len() == results.builds.len(), "row {} lacks figures", row.name);
        }
        Ok(results)
    }
}

fn file_beside(path: &Path) -> Result<tempfile::NamedTempFile> {
    use std::os::unix::fs::PermissionsExt;
    ensure!(!path.is_dir(), "cannot write {}: it is a directory", path.display());
    let directory = std::path::absolute(path)?.with_file_name("");
    let file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(directory);
    file.map_err(|error| anyhow::anyhow!("cannot write {}: {}", path.display(), error.kind()))
}

pub fn check_writable(path: &Path) -> Result<()> {
    file_beside(path).map(drop)
}

/// Replaces `path` whole or not at all.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = file_beside(path)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
