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
    pub fn is_judged_by_best(&self) -> bool {
        matches!(self.group, "yardstick" | "core" | "tables")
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
        matches!(&self.source, Source::Program(path) if !path.starts_with(home()))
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
    add("calls", "control", "ns", &[("control", None)]);
    #[rustfmt::skip]
    {
        add("calls", "slots", "ns", &[
            ("reader", Ratio(0.17)), ("reader-8", Ratio(0.17)), ("reader-512", Ratio(0.17)),
            ("writer", Ratio(0.18)), ("many-functions", Ratio(0.015)),
        ]);
        add("calls", "methods", "ns", &[
            ("method", Ratio(0.10)), ("method-8", Ratio(0.10)), ("method-512", Ratio(0.11)),
            ("builtin", Ratio(0.13)), ("eql-100", Ratio(0.06)), ("next-method-5", Ratio(0.07)),
            ("before-after-around", Ratio(0.07)), ("combination-plus", Ratio(0.08)),
            ("keywords", Ratio(0.30)), ("evaluated", Ratio(1.0)),
        ]);
        add("calls", "slots", "ns", &[
            ("slot-value", Ratio(0.22)), ("make-instance", Ratio(0.10)), ("make-instance-after", Ratio(0.15)),
        ]);
        add("kernels", "hierarchy", "ns", &[
            ("define-hierarchy", Ratio(1.25)), ("instantiate-hierarchy", Ratio(0.10)),
            ("accessor-chain", Ratio(0.15)), ("accessor-chain-after", Ratio(0.15)),
            ("long-combination", Ratio(0.20)), ("eql-fibonacci", Ratio(0.18)),
        ]);
        add("kernels", "spectral-norm", "ns", &[
            ("spectral-norm-inline", None), ("spectral-norm", NearTwin("spectral-norm-inline")),
        ]);
        add("kernels", "n-body", "ns", &[("n-body", None)]);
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
        add("allocation", "allocation", "ns", &[
            ("make-list", Ratio(1.0)), ("format-nil", Ratio(1.0)), ("princ-to-string", Ratio(1.0)),
        ]);
        add("slow-paths", "slow-paths", "ns", &[
            ("interpreted-method", Ratio(1.0)), ("stock-method", Ratio(1.0)),
            ("custom-method-function", Ratio(1.0)), ("custom-discriminator", Ratio(1.0)),
            ("methods-not-by-class", None), ("slot-protocol", Ratio(1.0)), ("evictions", Ratio(1.0)),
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
            ("compile-time", "compile-size"), ("compile-time-yardstick", "compile-size-yardstick"),
            ("compile-time-core", "compile-size-core"), ("compile-time-containers", "compile-size-containers"),
        ] {
            add("costs", "compiling", "ns", &[(time, Ratio(1.5))]);
            add("costs", "compiling", "B", &[(size, Ratio(1.6))]);
        }
        add("costs", "compiling", "ns", &[("compile-methods", Ratio(1.1)), ("load-containers", Ratio(1.0))]);
        for kind in ["steps", "integers", "series", "instances", "calls", "draw"] {
            for (size, unit) in [("200", "ns"), ("2000", "ns"), ("memory", "MB")] {
                add("long-forms", "compiling", unit, &[(&format!("long-{kind}-{size}"), Ratio(2.0))]);
            }
        }
        add("costs", "profiled", "ns", &[
            ("profiled-method", None), ("profiled-reader", None), ("profiled-make-instance", None),
        ]);
        add("costs", "", "ns", &[("start-up", Ratio(1.0))]);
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
    for (group, table) in [("yardstick", YARDSTICK), ("core", CORE), ("tables", TABLES)] {
        for &(target, names) in table {
            for name in names.split(' ') {
                let is_taken = rows.iter().any(|row| row.name == name);
                let name = if is_taken { format!("{group}-{name}") } else { name.into() };
                let row = Row { group, name, source: Source::Rows(group), unit: "ns", target };
                let floor = Row { name: format!("{}{FLOOR}", row.name), target: None, ..row.clone() };
                rows.push(row);
                rows.extend(matches!(target, Allocating(_, least, _) if least > 0.0).then_some(floor));
            }
        }
    }
    rows
}

const YARDSTICK: &[(Target, &str)] = &[
    (Target::None, "floor-1 floor-2 default-plain"),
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

/// The rows that `names` stand for. None means all, or for the arms those of calls.
pub fn select(names: &[String], arms: bool) -> Result<Vec<Row>> {
    let mut rows = all();
    if names.is_empty() {
        rows.retain(|row| !arms || matches!(row.source, Source::Rows("methods" | "slots")));
        return Ok(rows);
    }
    let mut chosen = Vec::new();
    for name in names {
        let before = chosen.len();
        chosen.extend(rows.iter().filter(|row| row.name == *name || row.group == name).cloned());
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
