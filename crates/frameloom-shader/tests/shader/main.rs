//! Reflection, the own-pixel proof, fusion and SPIR-V, through the public API.

mod chain;
mod forms;
mod fusion;
mod proof;
mod reflection;
mod rounding;
#[cfg(feature = "spirv")]
mod spirv;
mod texels;

use frameloom_shader::{Binding, Entry, Module, Stage};

fn parse(source: &str) -> Module {
    Module::parse(source, &[]).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn fragment(module: &Module) -> &Entry {
    module.entry(Stage::Fragment, None).unwrap()
}

fn binding<'a>(entry: &'a Entry, name: &str) -> &'a Binding {
    entry.bindings.iter().find(|binding| binding.name == name).unwrap_or_else(|| panic!("`{name}` is not used"))
}
