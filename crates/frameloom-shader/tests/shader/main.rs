//! Reflection, the own-pixel proof, fusion and SPIR-V, through the public API.

#[cfg(feature = "wgpu-30")]
extern crate wgpu_30 as wgpu;

mod chain;
mod conditions;
mod covers;
mod forms;
mod fusion;
mod proof;
mod reflection;
mod rewrites;
mod rounding;
mod sources;
#[cfg(feature = "spirv")]
mod spirv;
mod texels;

use std::sync::Arc;

use frameloom_shader::{Binding, Entry, Module, Stage};

fn parse(source: &str) -> Module {
    Module::parse(source, &[]).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn fragment(module: &Module) -> Arc<Entry> {
    module.entry(Stage::Fragment, None).unwrap()
}

fn binding(module: &Module, name: &str) -> Binding {
    let entry = module.entry(Stage::Fragment, None).or_else(|_| module.entry(Stage::Compute, None)).unwrap();
    entry.bindings.iter().find(|binding| binding.name == name).unwrap_or_else(|| panic!("`{name}` is not used")).clone()
}
