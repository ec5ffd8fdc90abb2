//! The committed header is what cbindgen makes of the source. `make header` rewrites it.

use std::{env, fs};

#[test]
fn the_committed_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let mut header = Vec::new();
    let bindings = builder.with_src("src/lib.rs").generate().unwrap();
    bindings.write(&mut header);

    let path = "include/spansink.h";
    if env::var_os("REWRITE_HEADER").is_some() {
        fs::write(path, &header).unwrap();
    }
    let is_current = fs::read(path).unwrap() == header;
    assert!(is_current, "{path} is stale; run `make header`");
}
