# shellcheck shell=bash
# Building for aarch64 Linux on another machine: the tools, the target's libraries and Rust.

TRIPLE=aarch64-linux-gnu
CROSS=$ROOT/build/cross
ARM_LIBRARIES=$CROSS/root/usr/lib/$TRIPLE

# Unpacks Debian's arm64 packages under build/. The machine's own apt gets no other architecture.
fetch_arm_libraries() {
  local apt=(apt-get -o APT::Architectures=arm64 -o "Dir::State::Lists=$CROSS/lists" -o "Dir::Cache=$CROSS/cache") file
  rm -rf "$CROSS"/{root.new,debs} && mkdir -p "$CROSS"/{lists/partial,cache,debs} && cd "$CROSS/debs" &&
    "${apt[@]}" update &&
    "${apt[@]}" download {libgmp-dev,libgmp10,libgc-dev,libgc1,libffi-dev,libffi8,libatomic-ops-dev}:arm64 || return
  for file in *.deb; do dpkg -x "$file" "$CROSS/root.new" || return; done
  mv "$CROSS/root.new" "$CROSS/root"
}

# From rustup if it can download, and otherwise a whole Rust from conda-forge.
need_rust_target() {
  # Both packages must have one version, and the solver does not see to that.
  local target=aarch64-unknown-linux-gnu version=1.94.0
  if [[ ! -x $CROSS/rust/bin/cargo ]]; then
    [[ ! -d $(rustc --print target-libdir --target "$target") ]] || return 0
    echo "Adding Rust's target $target" >&2
    ! rustup target add "$target" || return 0
    command -v micromamba >/dev/null || die "rustup could not add the target $target. Install it, or micromamba."
    step cross-rust "Installing Rust from conda-forge" \
      micromamba create -y -p "$CROSS/rust" --override-channels -c conda-forge "rust=$version" "rust-std-$target=$version"
  fi
  PATH=$CROSS/rust/bin:$PATH
}

# What ECL's configure cannot find out without running a program.
cross_config() {
  local bits
  printf '%s\n' ECL_STACK_DIR=down ECL_BIGENDIAN=no ECL_NEWLINE=LF ECL_WORKING_ENVIRON=yes \
    CL_FIXNUM_TYPE=long CL_FIXNUM_BITS=64 "CL_FIXNUM_MAX=$(((1 << 61) - 1))L" "CL_FIXNUM_MIN=$((-(1 << 61)))L" \
    CL_SHORT_BITS=16 CL_INT_BITS=32 CL_LONG_BITS=64 ECL_LONG_LONG_BITS=64 \
    'ECL_STDINT_HEADER="#include <stdint.h>"' "ECL_TO_RUN=$BUILD/ecl/bin/ecl"
  for bits in 8 16 32 64; do printf '%s\n' "ECL_UINT${bits}_T=uint${bits}_t" "ECL_INT${bits}_T=int${bits}_t"; done
}

# After this, build_library and apply.sh work for aarch64, and CROSS_FLAGS are for ECL's configure.
# The patched ECL of this machine compiles the target's Lisp, so it is built first.
set_up_cross() {
  need_packages "gcc-$TRIPLE" libc6-dev-arm64-cross
  GFCACHE_CROSS='' build_ecls ecl
  mkdir -p "$CROSS"
  [[ -d $CROSS/root ]] || (step cross-libraries "Fetching the arm64 libraries" fetch_arm_libraries)
  need_rust_target
  cross_config >"$BUILD/cross-config"
  # shellcheck disable=SC2034 # for the scripts that source this one
  CROSS_FLAGS=("--host=$TRIPLE" "--with-cross-config=$BUILD/cross-config"
    "CPPFLAGS=-I$CROSS/root/usr/include -I$CROSS/root/usr/include/$TRIPLE"
    "LDFLAGS=-L$ARM_LIBRARIES -Wl,-rpath,$ARM_LIBRARIES")
  export GFCACHE_CROSS=aarch64
}
