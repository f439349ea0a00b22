//! What the graph does only in a browser, with a pass that is not `Send`. `cargo xtask test` runs it in Chromium.

#[cfg(target_family = "wasm")]
mod cases;
#[cfg(target_family = "wasm")]
mod rig;

fn main() {
    #[cfg(target_family = "wasm")]
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
}
