//! Runs the Rust code in the README and in `docs` as doc tests, one for each page.
//!
//! A page's blocks run in order, after `setup/common.rs` and the page's own file in `setup`, and a frame must render
//! after each. A block with a `main` runs by itself. A WGSL block that starts with `// name.wgsl` is that file.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
