//! The committed header is the one that the source generates.

use std::{env, fs, path::Path};

#[test]
fn header_matches_the_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    config.trailer = Some(include_str!("../src/ffi/peek.h").into());
    config.after_includes = Some(format!(
        "\n/**\n * The release that this header is from.\n */\n#define GFC_VERSION \"{}\"",
        env!("CARGO_PKG_VERSION")
    ));
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let header = root.join("include/gfcache.h");
    if env::var_os("GFC_WRITE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read(header).unwrap() == generated, "include/gfcache.h is out of date: run `make header`");
}

#[test]
fn header_defines_only_its_own_names() {
    let names = include_str!("../include/gfcache.h").lines().filter_map(|line| line.strip_prefix("#define "));
    let foreign: Vec<_> = names.filter(|name| !name.starts_with("GFC")).collect();
    assert_eq!(foreign, [""; 0]);
}
