//! The runner as users meet it. These tests need both ECLs in `build/`, or in `GFCACHE_BUILD`.

use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};
use tempfile::TempDir;

const ODD: &str = "my <b> & \"c\" $(d) 'e' é 导";

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Scratch(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn file(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    /// A shell script that stands for an ECL.
    fn mock(&self, name: &str, body: &str) -> String {
        let script = format!("#!/bin/sh\n[ \"$1\" = --version ] && exec echo ECL\n{body}");
        let file = self.file(&format!("{name}.txt"), &script);
        // Another thread's child could inherit a file that we wrote, which would forbid running it.
        assert!(Command::new("install").args([&file, &self.path(name)]).status().unwrap().success());
        self.path(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn expect(&self, success: bool, arguments: &[&str]) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gfcache-bench"));
        command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
        let build = env::var("GFCACHE_BUILD").unwrap_or("build".into());
        for (option, variant) in [("--stock", "stock"), ("--patched", "ecl")] {
            if !arguments.iter().any(|argument| argument.starts_with(option)) {
                command.arg(format!("{option}={build}/{variant}/bin/ecl"));
            }
        }
        let output = command.args(arguments).args(["--work", &self.path("work")]).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.success(), success, "{arguments:?}\n{text}");
        text
    }
}

#[track_caller]
fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

fn program(seconds: &str, checksum: &str) -> String {
    format!("(format t \"~&RESULT mine ~A ~A~%\" {seconds} {checksum})\n")
}

#[test]
fn rows_are_measured_saved_and_shown_again() {
    let scratch = Scratch::new();
    let json = scratch.path("results.json");
    let table = scratch.expect(true, &["run", "control", "reader", "evaluated", "--runs=1", "--json", &json]);
    has(&table, &["| control ", "| reader ", "| evaluated ", " 1 ", "Noise"]);
    has(&table, &[&scratch.expect(true, &["show", &json])]);
}

#[test]
fn builds_compile_apart_and_take_their_samples_by_turns_on_one_cpu() {
    let scratch = Scratch::new();
    let [stock, patched] = ["s", "p"].map(|name| {
        let script = format!(
            "[ -z \"$GFC_ACTION\" ] && exec echo {name} >>'{}'\n\
             for i in 1 2 3; do echo WAITING; read -r _; echo {name} \"$(taskset -p $$)\" >>'{}'; done\n\
             echo SAMPLES 7 0 1.0\n",
            scratch.path("compiled"),
            scratch.path("turns")
        );
        scratch.mock(name, &script)
    });
    scratch.expect(true, &["run", "reader", "--runs=1", "--stock", &stock, "--patched", &patched]);
    assert_eq!(scratch.read("compiled"), "s\np\n");
    let turns = scratch.read("turns");
    assert_eq!(turns.lines().map(|line| &line[..1]).collect::<String>(), "spspsp");
    let mask = turns.split_whitespace().last().unwrap();
    assert_eq!(mask.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum::<u32>(), 1);
    assert!(turns.lines().all(|line| line.ends_with(&format!(" {mask}"))), "{turns}");
}

#[test]
fn builds_run_a_program_at_once() {
    let scratch = Scratch::new();
    let [stock, patched] = [("s", "p", 8e6), ("p", "s", 2e6)].map(|(name, other, time)| {
        let (mine, others) = (scratch.path(&format!("{name}.runs")), scratch.path(&format!("{other}.runs")));
        let script = format!(
            "echo WAITING; read -r _; touch '{mine}'\n\
             until [ -e '{others}' ]; do sleep 0.1; done\n\
             echo SAMPLES 7 - {time}\n"
        );
        scratch.mock(name, &script)
    });
    let arguments = ["run", "yason", "--runs=1", "--timeout=20", "--stock", &stock, "--patched", &patched];
    has(&scratch.expect(true, &arguments), &["| yason ", " 0.250 "]);
}

#[test]
fn a_program_of_ours_gives_a_time_and_a_peak_on_each_build() {
    let table = Scratch::new().expect(true, &["run", "yason-bytecodes", "--runs=1"]);
    let row = table.lines().find(|line| line.starts_with("| yason-bytecodes")).unwrap();
    assert!(
        row.split('|').skip(2).take(2).all(|cell| cell.contains("s, ") && cell.contains(" MB")),
        "{table}"
    );
}

#[test]
fn format_1_reads_as_it_did_when_it_was_saved() {
    let scratch = Scratch::new();
    assert_eq!(scratch.expect(true, &["show", "bench/tests/format-1.json"]), include_str!("format-1.txt"));
    let later = scratch.file("later.json", r#"{"format": 999}"#);
    has(&scratch.expect(false, &["show", &later]), &["later.json", "format 999"]);
}

#[test]
fn format_2_reads_as_it_did_when_it_was_saved() {
    assert_eq!(
        Scratch::new().expect(true, &["show", "bench/tests/format-2.json"]),
        include_str!("format-2.txt")
    );
}

#[test]
fn the_manual_has_the_figures_of_its_saved_results() {
    let scratch = Scratch::new();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    fs::create_dir(scratch.path("docs")).unwrap();
    scratch
        .file("README.md", &include_str!("../../README.md").replace(" times as fast |", " times as slow |"));
    scratch.expect(true, &["pages", "docs/results.json", "--root", &scratch.path("")]);
    for page in ["README.md", "docs/results.md", "docs/benchmarks.svg"] {
        assert!(scratch.read(page) == fs::read_to_string(root.join(page)).unwrap(), "{page} is stale");
    }
    has(
        &scratch.expect(false, &["pages", "bench/tests/format-1.json", "--root", &scratch.path("")]),
        &["lack a group", "ROWS=all"],
    );
}

#[test]
fn a_profile_of_a_program_keeps_names_as_text() {
    let scratch = Scratch::new();
    let text = "(defun |a<b&c| () (dotimes (i 3000000) (list i))) (|a<b&c|) (ext:quit)";
    let (file, svg) = (scratch.file(&format!("{ODD}.lisp"), text), scratch.path("flame.svg"));
    has(
        &scratch.expect(true, &["profile", &file, "--output", &svg]),
        &["By function", "|a<b&c|", "Flame graph:"],
    );
    has(&scratch.read("flame.svg"), &["|a&lt;b&amp;c|", "my &lt;b&gt; &amp;"]);
    let bad = scratch.file("bad.lisp", "(error \"Boom\")");
    has(&scratch.expect(false, &["profile", &bad, "--output", &svg]), &["Boom"]);
}

#[test]
fn results_are_saved_when_nobody_reads_the_table() {
    let scratch = Scratch::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfcache-bench"));
    command.args(["show", "tests/format-1.json", "--json", &scratch.path("r.json")]);
    let output = command.stdout(fs::File::create("/dev/full").unwrap()).output().unwrap();
    has(&String::from_utf8_lossy(&output.stderr), &["error: cannot print"]);
    assert_eq!(scratch.expect(true, &["show", &scratch.path("r.json")]), include_str!("format-1.txt"));
}

#[test]
fn a_row_that_stock_cannot_run_has_only_the_patched_figure() {
    let table = Scratch::new().expect(true, &["run", "table-synchronized", "--runs=1"]);
    let cells: Vec<_> =
        table.lines().find(|line| line.contains("table-synchronized")).unwrap().split('|').collect();
    assert!(cells[2].trim().is_empty() && cells[3].contains("s"), "{table}");
}

#[test]
fn a_programs_name_stays_text() {
    let scratch = Scratch::new();
    let file = scratch.file(&format!("{ODD}.lisp"), &program("#+gfcache 1 #-gfcache 4", "7"));
    let table = scratch.expect(true, &["run", &file, "--runs=1", "--chart", &scratch.path("chart.svg")]);
    has(&table, &[ODD, "0.250"]);
    has(&scratch.read("chart.svg"), &["my &lt;b&gt; &amp;"]);
}

#[test]
fn a_program_has_its_peak_memory_and_the_arms_of_spacing() {
    let scratch = Scratch::new();
    // It keeps 64 MB on the patched ECL alone. Its time is 2 if the spacing has grown, or else 1.
    let spacing = r#"(si:call-cfun (si:find-foreign-symbol "GC_get_min_bytes_allocd" :default :pointer-void 0)
                                   :long '() '())"#;
    let text = format!(
        "(dotimes (i 20000) (make-list 1000)) (defvar *time* (if (> {spacing} 8000000) 2 1))\n\
         #+gfcache (defvar *kept* (make-list 4000000))\n{}",
        program("*time*", "7")
    );
    let (file, json) = (scratch.file("p.lisp", &text), scratch.path("r.json"));
    let table = scratch.expect(true, &["run", &file, "--runs=1", "--arms", "--json", &json]);
    has(&table, &["no-spacing", "stock-spaced", " MB"]);
    let results: serde_json::Value = serde_json::from_str(&scratch.read("r.json")).unwrap();
    let figures = results["rows"][0]["figures"].as_array().unwrap();
    let times: Vec<_> = figures.iter().map(|figure| figure["runs"][0].as_f64().unwrap()).collect();
    assert_eq!(times, [1e9, 2e9, 1e9, 2e9]);
    let peak = |build: usize| figures[build]["peak_bytes"].as_f64().unwrap();
    assert!(peak(0) < 40e6 && peak(1) > 64e6, "{table}");
}

#[test]
fn a_program_with_a_byte_order_mark_and_crlf_runs() {
    let scratch = Scratch::new();
    let file = scratch.file("p.lisp", &format!("\u{feff};; é\n{}", program("2", "7")).replace('\n', "\r\n"));
    has(&scratch.expect(true, &["run", &file, "--runs=1"]), &["2.00 s"]);
}

#[test]
fn a_bad_program_fails_with_its_cause_and_spares_the_others() {
    let scratch = Scratch::new();
    let good = scratch.file("good.lisp", &program("1", "7"));
    for (text, causes) in [
        (&*program("1", "#+gfcache 1 #-gfcache 2"), ["checksum is 2 on stock", "1 on patched"]),
        ("(print :last-words) (error \"Boom\")", ["LAST-WORDS", "Boom"]),
        (&format!("#+gfcache {}", program("1", "7")), ["checksum is missing on stock", "7 on patched"]),
        ("(loop)", ["was stopped", "--timeout"]),
    ] {
        let bad = scratch.file("bad.lisp", text);
        let output = scratch.expect(false, &["run", &bad, &good, "--runs=1", "--timeout=5"]);
        has(&output, &causes);
        has(&output, &["| good "]);
    }
}

#[test]
fn a_program_with_no_result_line_is_timed_whole_and_without_its_first_run() {
    let scratch = Scratch::new();
    let text = r#"(print :result)
                  (let ((mark (format nil "~A/mark" (ext:getenv "XDG_CACHE_HOME"))))
                    (sleep (if (probe-file mark) 1 6))
                    (close (open mark :direction :output :if-exists :supersede)))"#;
    let (file, json) = (scratch.file("plain.lisp", text), scratch.path("r.json"));
    let said = ["plain printed no line \"RESULT", "its whole run was timed"];
    has(&scratch.expect(true, &["run", &file, "--runs=1", "--json", &json]), &said);
    has(&scratch.expect(true, &["show", &json]), &said);
    let results: serde_json::Value = serde_json::from_str(&scratch.read("r.json")).unwrap();
    for figure in results["rows"][0]["figures"].as_array().unwrap() {
        assert!((1e9..6e9).contains(&figure["runs"][0].as_f64().unwrap()), "{figure}");
    }
}

#[test]
fn a_table_that_is_never_hit_misses_its_target() {
    let scratch = Scratch::new();
    let table = scratch.expect(true, &["run", "values-million", "--runs=1"]);
    has(&table, &["100.0% hits of at least 99% met", "Measuring values-million (1/1), under a minute left"]);
    let stock = format!("{}/stock/bin/ecl", env::var("GFCACHE_BUILD").unwrap_or("build".into()));
    let table = scratch.expect(true, &["run", "values-million", "--runs=1", "--patched", &stock]);
    has(&table, &[" 0.0% hits of at least 99% MISSED"]);
}

#[test]
fn the_table_counts_each_kind_of_work_that_beats_sbcl_once() {
    let scratch = Scratch::new();
    let row = |name: &str, patched: f64| {
        let figures = [9.0, patched, 2.0].map(|time| serde_json::json!({"runs": [time]}));
        serde_json::json!({"group": "calls", "name": name, "unit": "ns", "checksum": "0", "by_best": true, "figures": figures})
    };
    let builds =
        ["ECL", "ECL", "SBCL 2.6.5"].map(|version| serde_json::json!({"label": version, "version": version}));
    let results = serde_json::json!({"format": 2, "builds": builds, "rows": [row("c", 6.0), row("a", 1.0), row("b", 2.0), row("a-512", 1.0)]});
    has(
        &scratch.expect(true, &["show", &scratch.file("r.json", &results.to_string())]),
        &[
            "Faster than SBCL on 1 of 3 kinds of work. The best is a, at 0.50 of its time, and the worst c, at 3.00.",
        ],
    );
}

#[test]
fn bad_arguments_are_named() {
    let scratch = Scratch::new();
    has(&scratch.expect(false, &["run", "raeder"]), &["raeder is no row", "reader-8"]);
    has(&scratch.expect(false, &["run", "reader", "--json", &scratch.path("no/r.json")]), &["cannot write"]);
    has(&scratch.expect(false, &["run", "reader", "--stock", "no-ecl"]), &["cannot run no-ecl"]);
}

#[test]
fn a_plain_functions_c_is_identical_and_a_call_of_one_has_no_site() {
    let scratch = Scratch::new();
    let form = scratch.file("form.lisp", "(print (if *print-case* (cons 1 *package*) 2))");
    has(&scratch.expect(true, &["codegen", &form]), &["The C is identical.", "bytes of code"]);
    // Only its name differs, which tells the profiler where it was written.
    let plain = scratch.file("plain.lisp", "(print (lambda (x y) (if x (cons y x) y)))");
    scratch.expect(true, &["codegen", &plain, "--keep", &scratch.path("plain")]);
    assert_eq!(scratch.read("plain/patched.c").replace("_at_0", ""), scratch.read("plain/stock.c"));
    let file = scratch
        .file("control.lisp", "(declaim (notinline plain)) (defun plain (x) x) (defun f (x) (plain x))");
    scratch.expect(true, &["codegen", &file, "--keep", &scratch.path("control")]);
    let code = scratch.read("control/patched.c");
    has(&code, &["PLAIN"]);
    assert!(!code.contains("_ecl_site"), "a site is in:\n{code}");
}

#[test]
fn a_simple_methods_c_has_no_frame_binding_or_closure_also_in_two_runs_at_once() {
    let scratch = Scratch::new();
    let check = |name: &str| {
        let file =
            scratch.file(&format!("{name} {ODD}.lisp"), &format!("(defmethod {name} ((x cons)) (car x))"));
        has(&scratch.expect(true, &["codegen", &file, "--keep", &scratch.path(name)]), &["+++ patched.c"]);
        let code = scratch.read(&format!("{name}/patched.c"));
        has(&code, &[name]);
        for word in ["ecl_stack_frame", "ecl_bds_", "closure"] {
            assert!(!code.contains(word), "{word} is in:\n{code}");
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| check("apple"));
        check("banana");
    });
}
