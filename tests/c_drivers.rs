//! Builds the programs in `c-tests/` against the shared library, and runs them under the
//! sanitizers and under valgrind, which also sees the Rust.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn run(command: &mut Command) -> String {
    let output = command.current_dir(ROOT).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn compiler(cpp: bool) -> Command {
    let target = env!("GFC_TARGET");
    let mut build = cc::Build::new();
    build.cpp(cpp).target(target).host(target).opt_level(1).debug(true).cargo_metadata(false);
    let mut command = build.get_compiler().to_command();
    command.args([if cpp { "-std=c++11" } else { "-std=c99" }, "-Iinclude"]);
    command.args(["-Wall", "-Wextra", "-pedantic", "-Werror"]);
    command
}

/// Cargo leaves it beside the test programs.
fn library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libgfcache.so")
}

fn drive(name: &str, sources: &[&str]) {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&directory).unwrap();
    fs::copy(library(), directory.join("libgfcache.so.1")).unwrap();
    let build = |program: &str, flags: &[&str]| {
        let program = directory.join(program);
        let mut command = compiler(false);
        command.args(flags).args(sources).arg(library()).args(["-pthread", "-Wl,-rpath,$ORIGIN", "-o"]);
        run(command.arg(&program));
        program
    };
    // Without PIE, older sanitizers start whatever the kernel's address randomization.
    let sanitized =
        build("sanitized", &["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-no-pie"]);
    run(&mut Command::new(sanitized));
    let valgrind = ["-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all"];
    run(Command::new("valgrind").args(valgrind).arg("--fair-sched=yes").arg(build("plain", &[])));
}

#[test]
fn each_function_does_its_job() {
    drive("api", &["c-tests/api.c"]);
}

#[test]
fn bad_input_gets_its_status() {
    drive("errors", &["c-tests/errors.c"]);
}

#[test]
fn peeks_agree_with_the_library() {
    drive("peek", &["c-tests/peek.c"]);
}

#[test]
fn cache_survives_any_allocator() {
    drive("allocation", &["c-tests/allocation.c"]);
}

#[test]
fn probes_survive_signal_handlers() {
    drive("signals", &["c-tests/signals.c"]);
}

#[test]
fn threads_never_see_a_stale_answer() {
    drive("threads", &["c-tests/threads.c"]);
}

#[test]
fn domains_keep_caches_fresh() {
    drive("fresh", &["c-tests/fresh.c"]);
}

#[test]
fn released_abi_is_unchanged() {
    drive("released", &["c-tests/released.c"]);
}

#[test]
fn example_host_works() {
    drive("example", &["c-tests/example/objects.c", "c-tests/example/main.c"]);
}

#[test]
fn header_compiles_as_c99_and_as_cpp() {
    run(compiler(false).args(["-fsyntax-only", "-xc", "include/gfcache.h"]));
    run(compiler(true).args(["-fsyntax-only", "-xc++", "include/gfcache.h"]));
}

#[test]
fn every_export_is_ours_and_is_guarded_and_tested() {
    let symbols = run(Command::new("nm").args(["-D", "--defined-only", "--just-symbols"]).arg(library()));
    let read = |file| fs::read_to_string(Path::new(ROOT).join("c-tests").join(file)).unwrap();
    let (released, tested) =
        (read("released.c"), ["check.h", "api.c", "errors.c", "fresh.c", "peek.c"].map(read).concat());
    assert!(symbols.lines().count() > 0);
    for name in symbols.lines() {
        assert!(name.starts_with("gfc_"), "{name} is exported");
        assert!(released.contains(&format!(" {name},")), "{name} is not in released.c");
        assert!(tested.contains(&format!("{name}(")), "no driver calls {name}");
    }
}
