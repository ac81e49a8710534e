//! The runner as users meet it. These tests need both ECLs in `build/`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use tempfile::TempDir;

const ODD: &str = "my <b> & \"c\" $(d) 'e'";

struct Session(TempDir);

impl Session {
    fn new() -> Self {
        Session(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn file(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn expect(&self, success: bool, arguments: &[&str]) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gfcache-bench"));
        command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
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
    let session = Session::new();
    let json = session.path("results.json");
    let table = session.expect(true, &["run", "control", "reader", "--runs=1", "--json", &json]);
    has(&table, &["| control ", "| reader ", " 0.17 ", "Noise"]);
    has(&table, &[&session.expect(true, &["show", &json])]);
}

#[test]
fn format_1_reads_as_it_did_when_it_was_saved() {
    let session = Session::new();
    assert_eq!(session.expect(true, &["show", "bench/tests/format-1.json"]), include_str!("format-1.txt"));
    let later = session.file("later.json", r#"{"format": 999}"#);
    has(&session.expect(false, &["show", &later]), &["later.json", "format 999"]);
}

#[test]
fn a_programs_name_stays_text() {
    let session = Session::new();
    let file = session.file(&format!("{ODD}.lisp"), &program("#+gfcache 1 #-gfcache 4", "7"));
    let table = session.expect(true, &["run", &file, "--runs=1", "--chart", &session.path("chart.svg")]);
    has(&table, &[ODD, "0.250"]);
    has(&session.read("chart.svg"), &["my &lt;b&gt; &amp;"]);
}

#[test]
fn a_program_with_a_byte_order_mark_and_crlf_runs() {
    let session = Session::new();
    let file = session.file("p.lisp", &format!("\u{feff};; é\n{}", program("2", "7")).replace('\n', "\r\n"));
    has(&session.expect(true, &["run", &file, "--runs=1"]), &["2.00 s"]);
}

#[test]
fn a_bad_program_fails_with_its_cause_and_spares_the_others() {
    let session = Session::new();
    let good = session.file("good.lisp", &program("1", "7"));
    for (text, causes) in [
        (&*program("1", "#+gfcache 1 #-gfcache 2"), ["checksum is 2 on stock", "1 on patched"]),
        ("(print :last-words) (error \"Boom\")", ["LAST-WORDS", "Boom"]),
        ("(print :last-words)", ["LAST-WORDS", "no line \"RESULT"]),
        ("(loop)", ["was stopped", "--timeout"]),
    ] {
        let bad = session.file("bad.lisp", text);
        let output = session.expect(false, &["run", &bad, &good, "--runs=1", "--timeout=5"]);
        has(&output, &causes);
        has(&output, &["| good "]);
    }
}

#[test]
fn bad_arguments_are_named() {
    let session = Session::new();
    has(&session.expect(false, &["run", "raeder"]), &["raeder is no row", "reader-8"]);
    has(&session.expect(false, &["run", "reader", "--json", &session.path("no/r.json")]), &["cannot write"]);
    has(&session.expect(false, &["run", "reader", "--stock", "no-ecl"]), &["cannot run no-ecl"]);
}

#[test]
fn the_control_rows_c_is_identical() {
    let session = Session::new();
    let harness = concat!(env!("CARGO_MANIFEST_DIR"), "/lisp/harness.lisp");
    let prelude = format!("(eval-when (:compile-toplevel) (load {harness:?}))\n");
    let file = session.file("control.lisp", &(prelude + include_str!("../lisp/control.lisp")));
    has(&session.expect(true, &["codegen", &file]), &["The C is identical.", "bytes of code"]);
}

#[test]
fn a_simple_methods_c_has_no_frame_binding_or_closure_also_in_two_runs_at_once() {
    let session = Session::new();
    let check = |name: &str| {
        let file =
            session.file(&format!("{name} {ODD}.lisp"), &format!("(defmethod {name} ((x cons)) (car x))"));
        has(&session.expect(true, &["codegen", &file, "--keep", &session.path(name)]), &["+++ patched.c"]);
        let code = session.read(&format!("{name}/patched.c"));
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
