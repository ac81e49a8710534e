//! Compares two ECL builds: their speed, their profiles and the code that they generate.

mod catalog;
mod chart;
mod codegen;
mod judge;
mod lisp;
mod measure;
mod pages;
mod process;
mod profile;
mod progress;
mod results;
mod table;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand};
use lisp::{Lisp, Workspace};
use results::Results;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

#[derive(Parser)]
#[command(about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    builds: Builds,
}

#[derive(Args)]
struct Builds {
    /// The ECL to compare with
    #[arg(long, global = true, default_value = "build/stock/bin/ecl")]
    stock: PathBuf,
    /// The ECL to judge
    #[arg(long, global = true, default_value = "build/ecl/bin/ecl")]
    patched: PathBuf,
    /// Where each build's compiled files are kept
    #[arg(long, global = true, default_value = "build/bench")]
    work: PathBuf,
    /// The seconds after which one Lisp process is given up
    #[arg(long, global = true, default_value_t = 900)]
    timeout: u64,
}

#[derive(Args)]
struct Output {
    /// Saves the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draws the times as an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Measures rows and programs on both builds
    Run {
        /// Rows, groups of rows, "all", or Lisp files. One that prints "RESULT name seconds checksum" times itself
        what: Vec<String>,
        /// Adds SBCL as a third column; --sbcl=PATH names the binary
        #[arg(long, value_name = "PATH", num_args = 0..=1, require_equals = true, default_missing_value = "sbcl")]
        sbcl: Option<PathBuf>,
        /// Adds a column for each step of the design, with that step taken out, and stock with our collections
        #[arg(long)]
        arms: bool,
        /// How many processes measure each row on each build: by default 3, and 5 for each of our compiled programs
        #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
        runs: Option<u8>,
        #[command(flatten)]
        output: Output,
    },
    /// Lists the groups and their rows, or only those named
    List {
        #[arg(default_value = "all")]
        what: Vec<String>,
    },
    /// Prints saved results
    Show {
        file: PathBuf,
        #[command(flatten)]
        output: Output,
    },
    /// Writes the manual's tables and its chart from saved results of all rows
    Pages {
        file: PathBuf,
        /// The folder that has README.md and docs/
        #[arg(long, value_name = "DIRECTORY", default_value = ".")]
        root: PathBuf,
    },
    /// Profiles a row or a program, and draws a flame graph
    Profile {
        what: String,
        /// Profiles the stock build, with perf, instead of the patched one
        #[arg(long)]
        on_stock: bool,
        #[arg(long, value_name = "FILE", default_value = "build/flamegraph.svg")]
        output: PathBuf,
    },
    /// Shows how the C and the assembly of a Lisp file differ between the builds
    Codegen {
        file: PathBuf,
        /// Also keeps stock.c, patched.c, stock.s and patched.s in this directory
        #[arg(long, value_name = "DIRECTORY")]
        keep: Option<PathBuf>,
    },
}

impl Builds {
    fn open(&self, label: &str, binary: &std::path::Path) -> Result<Lisp> {
        Lisp::open(label, binary, Duration::from_secs(self.timeout))
    }

    fn pair(&self) -> Result<[Lisp; 2]> {
        Ok([self.open("stock", &self.stock)?, self.open("patched", &self.patched)?])
    }
}

impl Output {
    /// Finds a bad path now, and not after minutes of measuring.
    fn check(&self) -> Result<()> {
        self.json.iter().chain(&self.chart).try_for_each(|path| results::check_writable(path))
    }

    fn write(&self, results: &Results) -> Result<()> {
        // The files are written even if nobody reads the table.
        let printed = say(&table::render(results));
        if let Some(path) = &self.json {
            results.save(path)?;
        }
        if let Some(path) = &self.chart {
            results::write_file(path, chart::render(results)?.as_bytes())?;
        }
        printed
    }
}

/// `print!` would panic on a closed pipe.
fn say(text: &str) -> Result<()> {
    std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes()).context("cannot print")
}

fn load(file: &std::path::Path) -> Result<Results> {
    Results::load(file).with_context(|| format!("cannot read {}", file.display()))
}

fn run(Cli { command, builds }: Cli) -> Result<()> {
    match command {
        Command::Run { what, sbcl, arms, runs, output } => {
            output.check()?;
            let rows = catalog::select(&what, arms)?;
            let mut lisps = Vec::from(builds.pair()?);
            lisps.extend(sbcl.map(|binary| builds.open("SBCL", &binary)).transpose()?);
            if arms {
                let mut arms = Vec::from(catalog::ARMS.map(|arm| lisps[1].with_arm(arm)));
                arms.extend([
                    lisps[1].with_arm(catalog::NO_SPACING),
                    lisps[0].with_arm(catalog::STOCK_SPACED),
                ]);
                lisps.extend(arms.into_iter().filter(|arm| rows.iter().any(|row| row.suits(&arm.label))));
            }
            let workspace = Workspace::lock(&builds.work)?;
            let (results, failures) = measure::compare(&workspace, &lisps, &rows, runs);
            if !results.rows.is_empty() {
                output.write(&results)?;
            }
            ensure!(failures.is_empty(), "{}", failures.join("\n\n"));
        }
        Command::List { what } => say(&catalog::listing(&catalog::select(&what, false)?))?,
        Command::Show { file, output } => output.write(&load(&file)?)?,
        Command::Pages { file, root } => pages::write(&load(&file)?, &root)?,
        Command::Profile { what, on_stock, output } => {
            results::check_writable(&output)?;
            let rows = catalog::select(std::slice::from_ref(&what), false)?;
            ensure!(rows.len() == 1, "{what} is a group. Name one of its rows.");
            let (label, binary) =
                if on_stock { ("stock", &builds.stock) } else { ("patched", &builds.patched) };
            let (workspace, lisp) = (Workspace::lock(&builds.work)?, builds.open(label, binary)?);
            profile::run(&workspace, &lisp, &rows[0], on_stock, &output)?;
        }
        Command::Codegen { file, keep } => codegen::run(&builds.pair()?, &file, keep.as_deref())?,
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
