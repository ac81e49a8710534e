//! The C and the assembly that each build makes of a Lisp file.

use crate::lisp::{Lisp, path_form};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

// ECL writes the source's path into the C unescaped, so it is given another.
fn compiling_form(source: &Path, fasl: &Path) -> String {
    let [source, fasl] = [source, fasl].map(path_form);
    format!(
        r#"(progn (require :cmp)
                  (set (find-symbol "*USER-CC-FLAGS*" "C") "-save-temps=obj -g0")
                  (or (compile-file {source} :output-file {fasl}
                                    :source-truename #p"source.lisp" :c-file t :h-file t :data-file t)
                      (error "The file does not compile.")))"#
    )
}

/// Leaves LABEL.c and LABEL.s in `scratch`, and gives their sizes in words.
fn generate(lisp: &Lisp, source: &Path, scratch: &Path) -> Result<String> {
    let directory = tempfile::tempdir_in(scratch)?;
    let fasl = directory.path().join("code.fas");
    lisp.output(&mut lisp.evaluating(&compiling_form(source, &fasl)))?;
    let mut lines = Vec::new();
    for kind in ["c", "s"] {
        let bytes = fs::read(fasl.with_extension(kind))?;
        let text = String::from_utf8_lossy(&bytes).replace(&*directory.path().to_string_lossy(), ".");
        // The comment at the top of the C has the date and the machine.
        let body: Vec<_> = text.lines().skip_while(|line| line.starts_with("/*")).collect();
        lines.push(body.len());
        fs::write(scratch.join(&lisp.label).with_extension(kind), body.join("\n") + "\n")?;
    }
    let sizes = lisp.output(Command::new("size").arg(&fasl))?;
    let text = sizes.lines().nth(1).and_then(|line| line.split_whitespace().next()).unwrap_or("?");
    Ok(format!("{}: {} lines of C, {} of assembly, {text} bytes of code", lisp.label, lines[0], lines[1]))
}

pub fn run(lisps: &[Lisp; 2], file: &Path, keep: Option<&Path>) -> Result<()> {
    let source = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(source.is_file(), "{} is not a file", file.display());
    let scratch = tempfile::tempdir()?;
    let sizes = lisps.iter().map(|lisp| generate(lisp, &source, scratch.path()));
    let sizes: Vec<_> =
        sizes.collect::<Result<_>>().with_context(|| format!("compiling {}", file.display()))?;
    for (kind, what) in [("c", "C"), ("s", "assembly")] {
        let names = lisps.each_ref().map(|lisp| format!("{}.{kind}", lisp.label));
        if let Some(keep) = keep {
            fs::create_dir_all(keep).with_context(|| format!("cannot create {}", keep.display()))?;
            for name in &names {
                fs::copy(scratch.path().join(name), keep.join(name))?;
            }
        }
        let mut diff = Command::new("diff");
        diff.args(["-u", "--label", &names[0], "--label", &names[1]])
            .args(&names)
            .current_dir(scratch.path());
        if diff.status().context("cannot run diff")?.success() {
            crate::say(&format!("The {what} is identical.\n"))?;
        }
    }
    crate::say(&(sizes.join("\n") + "\n"))
}
