//! Variants of an entry point.

use frameloom_shader::Stage;

use crate::{fragment, parse};

const OUTPUTS: &str = "struct Out { @location(0) a: vec4f, @builtin(frag_depth) z: f32, @location(2) b: u32 }
    @group(0) @binding(0) var<uniform> tint: vec4f;
    @fragment fn many(@builtin(position) p: vec4f) -> Out { if p.x > 1 { discard; } return Out(tint, 0.5, 1); }
    @fragment fn one() -> @location(0) vec4f { return tint; }";

#[test]
fn dropping_colour_outputs_keeps_depth_and_discard() {
    let module = parse(OUTPUTS);
    for (name, keep, outputs) in [("many", 0b100, &[2][..]), ("many", 0, &[]), ("one", 0, &[]), ("one", 1, &[0])] {
        let variant = module.without_outputs(&module.entry(Stage::Fragment, Some(name)).unwrap(), keep).unwrap();
        let entry = fragment(&variant);
        assert_eq!((&entry.outputs[..], entry.writes_depth, entry.discards), (outputs, name == "many", name == "many"));
        assert!(variant.wgsl().unwrap().contains(&format!("fn {name}(")));
    }
}

#[test]
fn a_uniform_becomes_immediate_data_of_the_same_name() {
    let module = parse(OUTPUTS);
    let one = module.entry(Stage::Fragment, Some("one")).unwrap();
    let entry = fragment(&module.uniform_as_immediate(&one, 0, 0).unwrap());
    assert!(entry.bindings.is_empty() && entry.immediate.as_ref().unwrap().name == "tint");
    assert!(module.uniform_as_immediate(&one, 0, 1).unwrap_err().message.contains("no uniform"));
}
