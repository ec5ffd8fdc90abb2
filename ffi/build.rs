//! Gives the shared library the name under which it is installed.

use std::env;

fn main() {
    // Before 1.0 a minor version may change the ABI.
    let abi = concat!(
        env!("CARGO_PKG_VERSION_MAJOR"),
        ".",
        env!("CARGO_PKG_VERSION_MINOR")
    );
    let flags = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => format!("-install_name,@rpath/libspansink.{abi}.dylib"),
        // `dlclose` must not unmap the code of threads that are still writing.
        _ => format!("-soname,libspansink.so.{abi},-z,nodelete"),
    };
    println!("cargo::rustc-cdylib-link-arg=-Wl,{flags}");
    println!("cargo::rerun-if-changed=build.rs");
}
