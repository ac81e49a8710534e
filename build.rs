//! Gives the shared library its versioned soname.

fn main() {
    // The number is GFC_ABI_VERSION.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libgfcache.so.1");
    // The tests that compile C need to know the target.
    let target = std::env::var("TARGET").expect("cargo sets TARGET");
    println!("cargo::rustc-env=GFC_TARGET={target}");
    println!("cargo::rerun-if-changed=build.rs");
}
