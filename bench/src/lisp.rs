//! The commands that run a Lisp, each with its own compiled files.
//!
//! Users' paths reach Lisp as numbers, never as text inside a form.

use crate::catalog::{ARMS, NO_SPACING, STOCK_SPACED, home};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use xxhash_rust::xxh64::xxh64;

/// A byte order mark reads as white space.
const PROLOGUE: &str = "(set-syntax-from-char (code-char 65279) (code-char 32))";

/// At its exit, the process prints its own status. `wait4` would count the C compiler's memory too.
const REPORT_PEAK: &str = r#"(push (lambda ()
    (with-open-file (status "/proc/self/status")
      (loop for line = (read-line status nil) while line
            when (eql 0 (search "VmHWM:" line)) do (format t "~&~A~%" line) (finish-output))))
  #+ecl si:*exit-hooks* #+sbcl sb-ext:*exit-hooks*)"#;

/// A form that gives this path. It holds the bytes as numbers, since stock ECL decodes no argument and no variable.
pub fn path_form(path: &Path) -> String {
    let numbers: Vec<_> = path.as_os_str().as_encoded_bytes().iter().map(u8::to_string).collect();
    let octets = format!("(coerce '({}) '(vector (unsigned-byte 8)))", numbers.join(" "));
    format!(
        "#+ecl (ext:octets-to-string {octets})
         #+sbcl (sb-ext:parse-native-namestring (sb-ext:octets-to-string {octets}))"
    )
}

pub fn loading(path: &Path) -> String {
    format!("(load {})", path_form(path))
}

/// A form that has our programs' work run by `function`, of `lisp/program.lisp`.
pub fn measuring_by(function: &str) -> String {
    format!("(progn {} (set '*measure* '{function}))", loading(&home().join("lisp/program.lisp")))
}

#[derive(Clone)]
pub struct Lisp {
    pub label: String,
    pub version: String,
    binary: PathBuf,
    /// The step of the design that is taken out, or for stock put in.
    pub arm: Option<&'static str>,
    pub timeout: Duration,
}

impl Lisp {
    pub fn open(label: &str, binary: &Path, timeout: Duration) -> Result<Self> {
        let binary = which::which(binary).with_context(|| {
            format!("cannot run {}, the {label} Lisp. `make stock ecl` builds both ECLs", binary.display())
        })?;
        let mut lisp = Lisp { label: label.into(), version: String::new(), binary, arm: None, timeout };
        lisp.version = lisp.output(Command::new(&lisp.binary).arg("--version"))?.trim().into();
        ensure!(
            lisp.version.starts_with("ECL") || lisp.is_sbcl(),
            "{} is neither ECL nor SBCL",
            lisp.binary.display()
        );
        Ok(lisp)
    }

    pub fn with_arm(&self, arm: &'static str) -> Self {
        Lisp { label: arm.into(), arm: Some(arm), ..self.clone() }
    }

    /// Its arm, if that has compiled files of its own.
    fn compiled_arm(&self) -> Option<&'static str> {
        self.arm.filter(|arm| ARMS.contains(arm))
    }

    pub fn is_sbcl(&self) -> bool {
        self.version.starts_with("SBCL")
    }

    /// A command that evaluates `form` and exits. An error ends it with a failure.
    pub fn evaluating(&self, form: &str) -> Command {
        self.evaluating_all(&[form])
    }

    fn evaluating_all(&self, forms: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        match self.is_sbcl() {
            true => command.args(["--noinform", "--no-userinit", "--non-interactive"]),
            false => command.args(["--norc", "--nodebug"]),
        };
        for form in [&[PROLOGUE], forms, &["(#+ecl ext:quit #+sbcl sb-ext:exit)"]].concat() {
            command.args(["--eval", form]);
        }
        command.envs(self.compiled_arm().map(|arm| ("GFC_ARM", arm))).env_remove("ECLDIR");
        command
    }

    /// Changes whenever the binary, the libraries beside it or the rows do.
    fn fingerprint(&self) -> Result<String> {
        let binary = self.binary.canonicalize()?;
        let libraries = binary.ancestors().nth(2).unwrap_or(&binary).join("lib");
        let mut files = vec![binary];
        for (directory, prefix) in
            [(&libraries, "libecl"), (&libraries, "libgfcache"), (&home().join("lisp"), "")]
        {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            files.extend(
                entries.filter(|e| e.file_name().to_string_lossy().starts_with(prefix)).map(|e| e.path()),
            );
        }
        files.sort();
        Ok(files
            .iter()
            .map(|file| format!("{file:?} {:?}\n", file.metadata().and_then(|m| m.modified())))
            .collect())
    }
}

/// The directory of compiled files. One run at a time has it, which also keeps timings apart.
pub struct Workspace {
    root: PathBuf,
    _lock: File,
}

impl Workspace {
    pub fn lock(root: &Path) -> Result<Self> {
        fs::create_dir_all(root).with_context(|| format!("cannot create {}", root.display()))?;
        let lock = File::create(root.join("lock"))?;
        if lock.try_lock().is_err() {
            eprintln!("Waiting for another run that uses {}", root.display());
            lock.lock()?;
        }
        Ok(Workspace { root: root.canonicalize()?, _lock: lock })
    }

    /// The build's own directory, emptied if the build has changed.
    fn directory(&self, lisp: &Lisp) -> Result<PathBuf> {
        let identity = format!("{:?} {:?}", lisp.binary, lisp.compiled_arm());
        let directory = self.root.join(format!("{:016x}", xxh64(identity.as_bytes(), 0)));
        let (record, fingerprint) = (directory.join("fingerprint"), lisp.fingerprint()?);
        if fs::read_to_string(&record).ok().as_ref() != Some(&fingerprint) {
            if directory.exists() {
                fs::remove_dir_all(&directory)?;
            }
            fs::create_dir(&directory)?;
            for source in fs::read_dir(home().join("lisp"))? {
                let source = source?;
                fs::copy(source.path(), directory.join(source.file_name()))?;
            }
            fs::write(record, fingerprint)?;
        }
        Ok(directory)
    }

    /// A command that evaluates `forms`, with the spacing of collections that its arm asks for.
    pub fn command(&self, lisp: &Lisp, forms: &[&str]) -> Result<Command> {
        if lisp.arm == Some(NO_SPACING) {
            return Ok(lisp.evaluating_all(&[&["(setf (gfcache:collection-spacing-p) nil)"], forms].concat()));
        }
        if lisp.arm != Some(STOCK_SPACED) {
            return Ok(lisp.evaluating_all(forms));
        }
        let (directory, glue) = (self.directory(lisp)?, home().join("../ecl-patch/runtime/heap"));
        let fasl = directory.join("spaced.fas");
        let time = |path: &Path| path.metadata().and_then(|data| data.modified()).ok();
        let sources = ["spacing.c", "spacing.h", "spacing-rule.h", "spacing-room.h"];
        if sources.iter().any(|name| time(&fasl) < time(&glue.join(name))) {
            for name in sources {
                fs::copy(glue.join(name), directory.join(name))?;
            }
            lisp.output(lisp.evaluating(r#"(assert (compile-file "spaced.lisp"))"#).current_dir(&directory))?;
        }
        let load = format!("(load {} :verbose nil)", path_form(&fasl));
        Ok(lisp.evaluating_all(&[&[load.as_str()], forms].concat()))
    }

    /// A command that evaluates `form` among the rows' files, and then prints its peak memory.
    pub fn peak(&self, lisp: &Lisp, form: &str) -> Result<Command> {
        let mut command = self.command(lisp, &[REPORT_PEAK, form])?;
        command.current_dir(self.directory(lisp)?);
        Ok(command)
    }

    /// A command that loads the rows of `file`, and calls the harness's `action` on one.
    /// Another process compiles them first, unless that is done. `first` is a form that comes before.
    pub fn row(&self, lisp: &Lisp, first: &str, file: &str, action: &str, name: &str) -> Result<Command> {
        let directory = self.directory(lisp)?;
        let mut command = self.command(lisp, &[first, r#"(load "driver.lisp")"#])?;
        command.current_dir(&directory).env("GFC_FILE", file).env_remove("GFC_ACTION");
        if !directory.join(format!("{file}.fas")).exists() {
            lisp.output(&mut command)?;
        }
        command.envs([("GFC_ACTION", action), ("GFC_ROW", name)]);
        Ok(command)
    }

    /// A command that evaluates `form`, which loads a program, and prints its peak memory. Its ASDF cache is the build's own.
    pub fn program(&self, lisp: &Lisp, form: &str, to_bytecodes: bool) -> Result<Command> {
        let mut forms = vec![REPORT_PEAK];
        forms.extend(to_bytecodes.then_some("(ext:install-bytecodes-compiler)"));
        forms.push(form);
        let mut command = self.command(lisp, &forms)?;
        command.env("XDG_CACHE_HOME", self.directory(lisp)?);
        Ok(command)
    }
}
