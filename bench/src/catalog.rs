//! The rows and their targets. What a row does is in the file of `lisp/` or `programs/` that it names.

use anyhow::{Result, bail};
use std::path::{Path, PathBuf};

pub const ARMS: [&str; 8] = [
    "no-sites",
    "no-fast-methods",
    "no-lexical-next",
    "no-inlining",
    "no-clean-up",
    "no-built-in-keys",
    "no-raw-floats",
    "no-open-code",
];

/// The patched build with the spacing of collections switched off, and stock with that spacing.
pub const NO_SPACING: &str = "no-spacing";
pub const STOCK_SPACED: &str = "stock-spaced";

/// Ends the name of a row that only takes another row's bytes from the collector, in a loop of C.
const FLOOR: &str = "-floor";

pub const MEGABYTE: f64 = 1024.0 * 1024.0;

pub const SBCL_VERSION: &str = "2.6.5";

#[derive(Clone, Debug)]
pub enum Source {
    /// A file of `lisp/`, without its extension.
    Rows(&'static str),
    Program(PathBuf),
    /// A program that ECL compiles to bytecodes, with its libraries.
    Bytecodes(PathBuf),
    StartUp,
    /// The peak memory of a process that evaluates a form in the directory of the rows.
    Peak(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    None,
    /// Patched over stock.
    Ratio(f64),
    /// Patched less stock.
    Extra(f64),
    AtMost(f64),
    AtLeast(f64),
    /// A table of at most this size, which nearly all calls hit.
    Table(f64),
    /// At most twice the named row, and no slower than stock.
    GrowthOver(&'static str),
    /// At least 1.8, or else as much as the named row.
    ScalesLike(&'static str),
    /// Patched over the SBCL of `SBCL_VERSION`, with nothing allocated.
    OverSbcl(f64),
    /// Likewise, with the least and the most bytes that a call allocates.
    Allocating(f64, f64, f64),
    /// Nothing allocated, at any speed.
    NoBytes,
    /// At most twice the named row and no slower than stock, with nothing allocated.
    NearTwin(&'static str),
    /// Over stock, over SBCL if that ran, and with a peak memory of at most stock's and 32 MB.
    Program(f64, f64),
}

#[derive(Clone, Debug)]
pub struct Row {
    pub group: &'static str,
    pub name: String,
    pub source: Source,
    pub unit: &'static str,
    pub target: Target,
}

impl Row {
    /// Now and then one process runs a program a third slower or faster than the rest, most of all on stock.
    pub fn runs(&self, chosen: Option<u8>) -> u8 {
        chosen.unwrap_or(if self.group == "programs" && !self.is_users() { 5 } else { 3 })
    }

    pub fn is_judged_by_best(&self) -> bool {
        matches!(self.group, "calls" | "core" | "tables")
    }

    /// Stock's time for each key of an `eq` table grows with the table, so that a sample would take minutes.
    /// Its synchronized table signals an error as it grows.
    pub fn is_beyond_stock(&self) -> bool {
        self.group == "tables"
            && ["-eq", "-weak", "-synchronized"].iter().any(|kind| self.name.ends_with(kind))
    }

    /// The other arms change how rows are compiled, and the runner does not compile programs.
    pub fn suits(&self, arm: &str) -> bool {
        matches!(self.source, Source::Rows(_)) && self.group != "allocation" || !ARMS.contains(&arm)
    }

    pub fn is_users(&self) -> bool {
        matches!(&self.source, Source::Program(path) if !path.starts_with(home().join("programs")))
    }

    pub fn is_for_ecl_only(&self) -> bool {
        matches!(self.group, "bytecodes" | "allocation" | "slow-paths" | "costs" | "long-forms" | "limits")
            || self.name == "define-hierarchy"
            || self.name.ends_with(FLOOR)
    }
}

fn all() -> Vec<Row> {
    use Target::*;
    let mut rows = Vec::new();
    let mut add = |group, file, unit, members: &[(&str, Target)]| {
        rows.extend(members.iter().map(|&(name, target)| {
            let program = |name: &str| home().join(format!("programs/{name}.lisp"));
            let source = match file {
                "programs" => Source::Program(program(name)),
                "bytecodes" => Source::Bytecodes(program(name.trim_end_matches("-bytecodes"))),
                "" => Source::StartUp,
                _ if name.starts_with("peak-") => Source::Peak(file),
                _ => Source::Rows(file),
            };
            Row { group, name: name.into(), source, unit, target }
        }));
    };
    #[rustfmt::skip]
    {
        add("programs", "programs", "ns", &[
            ("containers", Program(0.30, 0.7)), ("flexi", Program(0.45, 0.8)), ("ppcre", Program(0.45, 1.0)),
            ("contextl", Program(0.30, 2.5)), ("yason", Program(1.0, 1.3)), ("fiveam", Program(1.0, 0.8)),
            ("digest", Program(1.0, 1.5)), ("esrap", Program(1.0, 2.0)), ("mustache", Program(1.0, 1.3)),
        ]);
        add("bytecodes", "bytecodes", "ns", &[
            "containers-bytecodes", "flexi-bytecodes", "ppcre-bytecodes",
            "contextl-bytecodes", "yason-bytecodes", "fiveam-bytecodes",
            "digest-bytecodes", "esrap-bytecodes", "mustache-bytecodes",
        ].map(|name| (name, None)));
        for (group, table) in [("calls", CALLS), ("core", CORE), ("tables", TABLES)] {
            for &(target, names) in table {
                for name in names.split(' ') {
                    add(group, group, "ns", &[(name, target)]);
                    if matches!(target, Allocating(_, least, _) if least > 0.0) {
                        add(group, group, "ns", &[(&format!("{name}{FLOOR}"), None)]);
                    }
                }
            }
        }
        add("kernels", "kernels", "ns", &[
            ("define-hierarchy", Ratio(1.25)), ("accessor-chain-after", Ratio(0.15)),
            ("computing-combination", Ratio(0.20)), ("evaluated", Ratio(1.0)),
        ]);
        add("kernels", "spectral-norm", "ns", &[
            ("spectral-norm-inline", None), ("spectral-norm", NearTwin("spectral-norm-inline")),
        ]);
        add("kernels", "n-body", "ns", &[("n-body", None)]);
        add("allocation", "allocation", "ns", &[("make-list", Ratio(1.0)), ("princ-to-string", Ratio(1.0))]);
        add("slow-paths", "slow-paths", "ns", &[
            ("stock-method", Ratio(1.0)), ("custom-method-function", Ratio(1.0)),
            ("custom-discriminator", Ratio(1.0)), ("methods-not-by-class", None), ("evictions", Ratio(1.0)),
            ("too-many-keys", Ratio(1.0)), ("unplanned-make-instance", Ratio(1.0)),
        ]);
        add("costs", "definitions", "ns", &[
            ("defclass", Ratio(0.8)), ("defclass-6000", GrowthOver("defclass")),
            ("defmethod", Ratio(0.8)), ("defmethod-6000", GrowthOver("defmethod")),
            ("first-instance", Ratio(0.8)), ("first-instance-6000", GrowthOver("first-instance")),
            ("cold-call", Ratio(0.8)), ("cold-call-6000", GrowthOver("cold-call")),
            ("redefine-class", Ratio(0.8)), ("redefine-class-6000", GrowthOver("redefine-class")),
        ]);
        add("costs", "sites", "ns", &[("first-call-cold", Ratio(1.0)), ("first-call-warm", None)]);
        for (time, size) in [
            ("compile-time", "compile-size"), ("compile-time-core", "compile-size-core"),
            ("compile-time-containers", "compile-size-containers"),
        ] {
            add("costs", "compiling", "ns", &[(time, Ratio(1.5))]);
            add("costs", "compiling", "B", &[(size, Ratio(1.6))]);
        }
        add("costs", "compiling", "ns", &[("compile-methods", Ratio(1.1)), ("load-containers", Ratio(1.0))]);
        add("costs", "profiled", "ns", &[
            ("profiled-method", None), ("profiled-reader", None), ("profiled-make-instance", None),
        ]);
        add("costs", "", "ns", &[("start-up", Ratio(1.0))]);
        for kind in ["steps", "integers", "series", "instances", "calls", "draw"] {
            for (size, unit) in [("200", "ns"), ("2000", "ns"), ("memory", "MB")] {
                add("long-forms", "compiling", unit, &[(&format!("long-{kind}-{size}"), Ratio(2.0))]);
            }
        }
        add("limits", "0", "MB", &[("peak-start-up", Extra(2.0))]);
        add("limits", r#"(load "script.lisp")"#, "MB", &[("peak-script", Extra(2.0))]);
        add("limits", "limits", "B", &[("memory-cold", Extra(128.0)), ("memory-warm", Extra(384.0))]);
        add("limits", "limits", "%", &[("collected", AtLeast(99.0)), ("heap-growth", AtMost(5.0))]);
        add("limits", "limits", "places", &[
            ("classes-10000", Table(32768.0)), ("combinations-million", Table(32768.0)),
        ]);
        add("limits", "limits", "entries", &[("values-million", Table(5.0))]);
        add("limits", "beside", "ns", &[("longest-call", AtMost(1e6))]);
        add("limits", "beside", "x", &[("calls-beside-defclass", AtLeast(0.9)), ("reads-beside-defclass", AtLeast(0.9))]);
        add("limits", "limits", "x", &[
            ("two-threads-control", None), ("two-threads", ScalesLike("two-threads-control")),
            ("two-threads-two-classes", ScalesLike("two-threads-control")),
            ("two-threads-consing", None), ("two-threads-constructing", ScalesLike("two-threads-consing")),
        ]);
    };
    rows
}

const CALLS: &[(Target, &str)] = &[
    (Target::None, "control"),
    (Target::OverSbcl(0.55), "reader writer"),
    (Target::OverSbcl(0.6), "default-reader default-writer"),
    (Target::OverSbcl(0.65), "method default-method setf-method builtin"),
    (
        Target::OverSbcl(0.6),
        "slot-value slot-boundp with-slots with-accessors default-with-accessors typep typecase",
    ),
    (
        Target::OverSbcl(0.9),
        "reader-8 reader-512 reader-shuffled-64 method-8 method-512 structure-method eql-100",
    ),
    (Target::OverSbcl(0.9), "next-method-5 before-after-around combination-plus chain-with-accessors"),
    (
        Target::OverSbcl(1.0),
        "keywords seven-arguments apply-next-method class-of slot-exists-p slot-protocol gray-write-char",
    ),
    (Target::OverSbcl(1.2), "method-shuffled-4 method-shuffled-64"),
    (Target::OverSbcl(1.5), "eql-fib long-combination"),
    (Target::OverSbcl(2.0), "default-structure-reader"),
    (Target::None, "many-functions subtypep"),
    (Target::Allocating(4.0, 80.0, 80.0), "make-instance make-structure"),
    (Target::Allocating(4.0, 96.0, 96.0), "default-initargs"),
    (Target::Allocating(2.0, 80.0, 80.0), "make-instance-after make-instance-variable"),
    (Target::Allocating(2.5, 400.0, 442.0), "make-instance-deep"),
    (Target::Allocating(0.5, 80.0, 80.0), "make-instance-apply"),
    (Target::Allocating(1.0, 0.0, 160.0), "reinitialize"),
    (Target::Allocating(1.5, 16.0, 736.0), "change-class"),
    (Target::Allocating(2.0, 80.0, 304.0), "condition"),
    (Target::OverSbcl(0.5), "double-result double-argument double-from-slots"),
    (Target::NoBytes, "default-double-result"),
];

const CORE: &[(Target, &str)] = &[
    (Target::OverSbcl(1.0), "integer-arithmetic integer-comparison integer-division counted-loop"),
    (Target::OverSbcl(1.5), "integer-bits modular-32 modular-64"),
    (Target::OverSbcl(1.0), "aref-undeclared aset-undeclared aref-two-dimensions vector-push-extend"),
    (Target::OverSbcl(1.2), "scan-string walk-list special-binding multiple-values"),
    (Target::OverSbcl(2.0), "structure-update structure-predicate type-checks"),
    (Target::OverSbcl(1.0), "keyword-call"),
    (Target::OverSbcl(2.0), "rest-call handler-case unwind-protect"),
    (Target::Allocating(3.5, 64.0, 64.0), "closure exit-from-closure"),
    (Target::Allocating(5.0, 64.0, 64.0), "list-of-four"),
    (Target::Allocating(2.0, 16.0, 16.0), "boxed-double"),
    (Target::Allocating(4.0, 96.0, 96.0), "small-vector"),
    (Target::Allocating(3.5, 96.0, 96.0), "keyword-constructor"),
    (Target::OverSbcl(1.0), "gethash-symbol gethash-integer gethash-string find-by-key"),
    (Target::OverSbcl(1.2), "position-in-string string-equal"),
    (any_bytes(1.2), "sort string-input"),
    (any_bytes(1.5), "map-and-reduce"),
    (any_bytes(2.5), "small-table subseq-and-concatenate string-output format"),
];

const TABLES: &[(Target, &str)] = &[
    (any_bytes(1.5), "table-eq table-eql table-equal table-equalp table-weak table-synchronized"),
    (any_bytes(1.5), "million-eq million-eql million-equal million-equalp million-weak million-synchronized"),
];

/// Over SBCL, whatever a call allocates.
const fn any_bytes(limit: f64) -> Target {
    Target::Allocating(limit, 0.0, f64::INFINITY)
}

/// The runner's own directory.
pub fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// With the programs, these are what runs when no row is named.
const HEADLINES: [&str; 8] = [
    "control",
    "reader",
    "method",
    "next-method-5",
    "make-instance",
    "integer-arithmetic",
    "gethash-string",
    "format",
];

/// Those that have something for each arm to take out.
const FOR_ARMS: &str = "reader writer slot-value method builtin eql-100 next-method-5 before-after-around \
                        keywords make-instance double-argument integer-arithmetic";

/// Whether the row only repeats another's kind of work, at another size or policy, or is there to compare another with.
pub fn is_variant(name: &str) -> bool {
    const NAMES: [&str; 3] = ["control", "spectral-norm-inline", "accessor-chain-after"];
    NAMES.contains(&name)
        || ["default-", "million-"].iter().any(|start| name.starts_with(start))
            && !["default-initargs", "default-structure-reader"].contains(&name)
        || ["-8", "-512", "-shuffled-64", FLOOR].iter().any(|end| name.ends_with(end))
}

/// What the row does, in a few words.
pub fn description(name: &str) -> &'static str {
    let mut lines = include_str!("../rows.txt").lines().filter_map(|line| line.split_once(": "));
    match name {
        _ if name.ends_with(FLOOR) => "Only its bytes, from the collector",
        _ => lines.find(|(row, _)| *row == name.trim_end_matches("-bytecodes")).map_or("", |(_, text)| text),
    }
}

/// The rows that `names` stand for.
pub fn select(names: &[String], arms: bool) -> Result<Vec<Row>> {
    let mut rows = all();
    if names.is_empty() {
        rows.retain(|row| match arms {
            true => FOR_ARMS.split_whitespace().any(|name| name == row.name),
            false => row.group == "programs" || HEADLINES.contains(&&*row.name),
        });
        return Ok(rows);
    }
    let mut chosen = Vec::new();
    for name in names {
        let before = chosen.len();
        chosen.extend(
            rows.iter().filter(|row| row.name == *name || row.group == name || name == "all").cloned(),
        );
        if chosen.len() == before {
            let Some(path) = Path::new(name).canonicalize().ok().filter(|path| path.is_file()) else {
                bail!("{name} is no row, group or file. The rows are:\n{}", listing(&rows));
            };
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let source = Source::Program(path);
            chosen.push(Row { group: "programs", name, source, unit: "ns", target: Target::None });
        }
    }
    Ok(chosen)
}

pub fn listing(rows: &[Row]) -> String {
    let line = |rows: &[Row]| {
        let names: Vec<_> = rows.iter().map(|row| row.name.as_str()).collect();
        format!("{}: {}\n", rows[0].group, names.join(" "))
    };
    rows.chunk_by(|a, b| a.group == b.group).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_a_name_of_its_own_and_a_description() {
        let rows = all();
        for row in &rows {
            assert_eq!(rows.iter().filter(|other| other.name == row.name).count(), 1, "{}", row.name);
            assert_ne!(description(&row.name), "", "{}", row.name);
        }
        assert_eq!(select(&[], false).unwrap().len(), 9 + HEADLINES.len());
        assert_eq!(select(&[], true).unwrap().len(), FOR_ARMS.split_whitespace().count());
        assert_eq!(select(&["all".into()], false).unwrap().len(), rows.len());
    }

    #[test]
    fn our_compiled_programs_get_more_processes_unless_a_count_is_chosen() {
        let users = home().join("lisp/script.lisp").display().to_string();
        for (name, by_default) in [("esrap", 5), ("reader", 3), (users.as_str(), 3)] {
            let row = &select(&[name.into()], false).unwrap()[0];
            assert_eq!((row.runs(None), row.runs(Some(1))), (by_default, 1), "{name}");
        }
    }
}
