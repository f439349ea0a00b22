//! Each export is a case, which passes if it returns.

use crate::rig::{Fault, Faulty, Rig, open, paint};
use frameloom::*;
use std::{cell::Cell, rc::Rc};
use wasm_bindgen::prelude::*;
use wgpu::TextureFormat::{Depth32Float, Rgba8Unorm};

const RED: &str = "vec4f(1, 0, 0, 1)";

/// A red frame, with a faulty pass at its end.
async fn red(fault: Fault) -> (Rig, PassHandle<Faulty>, Rc<Cell<Fault>>) {
    let (mut rig, fault) = (Rig::on(&open().await), Rc::new(Cell::new(fault)));
    rig.graph.add_pass(paint("red", None, RED).to(rig.graph.output()));
    let faulty = rig.graph.add_pass(Faulty(fault.clone()));
    (rig, faulty, fault)
}

#[track_caller]
fn assert_blames(error: &Error, name: &str, part_of_cause: &str) {
    let blamed =
        matches!(error, Error::Gpu { pass: Some(pass), cause } if pass == name && cause.contains(part_of_cause));
    assert!(blamed, "{error}");
}

/// Whether the bytes are a model. It is for the driver, which takes only names with an underscore for cases.
#[wasm_bindgen]
pub fn loads(model: &[u8]) -> bool {
    frameloom_viewer::model::load(model, &|path| anyhow::bail!("it names {path}"), &|_| {}).is_ok()
}

#[wasm_bindgen]
pub async fn pixel_passes_fuse() {
    let mut rig = Rig::on(&open().await);
    let between = rig.graph.texture("between", Texture::new(Rgba8Unorm));
    rig.graph.add_pass(paint("red", None, RED).to(between));
    rig.graph.add_pass(paint("swap", Some(between), "c.grba").to(rig.graph.output()));
    assert_eq!(rig.texel().await, [0, 255, 0, 255]);
    assert_eq!(rig.graph.report().unwrap().steps[0].fused, [["red", "swap"]]);
}

/// The render passes that the browser is asked for in the next frame.
async fn render_passes(rig: &mut Rig) -> f64 {
    let count = "const p = GPUCommandEncoder.prototype, real = (window.real ??= p.beginRenderPass);
        window.passes = 0;
        p.beginRenderPass = function (d) { passes++; return real.call(this, d) }";
    js_sys::eval(count).unwrap();
    rig.frame().await.unwrap();
    js_sys::eval("passes").unwrap().as_f64().unwrap()
}

#[wasm_bindgen]
pub async fn unchanged_work_is_reused_until_its_input_changes() {
    // It reads another texel than its own, so that it cannot be fused.
    const ADD: &str = "@group(0) @binding(0) var source: texture_2d<f32>;
        @group(0) @binding(1) var<uniform> added: vec4f;
        @fragment fn main() -> @location(0) vec4f { return textureLoad(source, vec2i(1), 0) + added; }";
    let mut rig = Rig::on(&open().await);
    let [first, second] = ["first", "second"].map(|name| rig.graph.texture(name, Texture::new(Rgba8Unorm)));
    let [early, late] = ["early", "late"].map(|name| rig.graph.uniform(name, [0.0_f32; 4]));
    let add =
        |name, source, added| Pixel::new(name, Shader::new("add", ADD)).bind("source", source).bind("added", added);
    rig.graph.add_pass(paint("red", None, RED).to(first));
    rig.graph.add_pass(add("early", first, early).to(second));
    rig.graph.add_pass(add("late", second, late).to(rig.graph.output()));
    assert_eq!(render_passes(&mut rig).await, 3.0);

    for frame in 1..=40 {
        rig.graph.set(late, [0.0, 0.0, frame as f32 / 40.0, 0.0]);
        assert!(rig.would_change());
        rig.frame().await.unwrap();
    }
    assert!(!rig.would_change());
    assert_eq!(render_passes(&mut rig).await, 1.0);
    let reused = rig.graph.report().unwrap().nodes.into_iter().filter(|node| node.reused);
    assert_eq!(reused.map(|node| node.name.to_string()).collect::<Vec<_>>(), ["red", "early"]);
    assert_eq!(rig.texel().await, [255, 0, 255, 255]);

    rig.graph.set(early, [0.0, 1.0, 0.0, 0.0]);
    assert!(rig.would_change());
    assert_eq!(rig.texel().await, [255, 255, 255, 255]);
}

/// The driver runs this case again with the usage hidden.
#[wasm_bindgen]
pub async fn attachments_are_transient_if_the_browser_knows_how() {
    let known = js_sys::eval("'TRANSIENT_ATTACHMENT' in GPUTextureUsage").unwrap().is_truthy();
    let (mut rig, ..) = red(Fault::None).await;
    let (depth, output) = (rig.graph.texture("depth", Texture::new(Depth32Float).output_size()), rig.graph.output());
    rig.graph.add_fn("depth", move |d| {
        d.raw_render(Raw::new("depth").color(output.keep()).depth(depth.clear()), |_, _, _| Ok(()));
        Ok(())
    });
    assert_eq!(rig.texel().await, [255, 0, 0, 255]);
    let attachments = rig.graph.report().unwrap().steps.into_iter().flat_map(|step| step.attachments);
    assert_eq!(attachments.filter(|attachment| attachment.memoryless).count(), usize::from(known));
}

#[wasm_bindgen]
pub async fn a_late_error_names_its_pass_and_frames_return_once_it_is_mended() {
    for (kind, cause) in [(Fault::Command, "Scissor"), (Fault::Upload, "WriteBuffer")] {
        let (mut rig, _, fault) = red(kind).await;
        assert_eq!(rig.frame().await.unwrap(), Outcome::Submitted);
        assert_blames(&rig.error().await, "Faulty", cause);
        fault.set(Fault::None);
        assert_eq!(rig.texel().await, [255, 0, 0, 255]);
    }
}

#[wasm_bindgen]
pub async fn an_optional_pass_is_left_out_and_no_readback_tells_of_a_void_frame() {
    let (mut rig, faulty, _) = red(Fault::Command).await;
    rig.graph.set_optional(faulty, true);
    assert_eq!(rig.texel().await, [255, 0, 0, 255]);
    assert!(!rig.graph.is_enabled(faulty));
    let [failure] = &rig.graph.take_failures()[..] else { panic!("it is reported once") };
    assert_blames(failure, "Faulty", "Scissor");
}

#[wasm_bindgen]
pub async fn a_pipeline_that_only_the_browser_refuses_is_blamed_and_not_kept() {
    let mut rig = Rig::on(&open().await);
    rig.graph.add_pass(paint("red", None, RED).to(rig.graph.output()));
    let spoil_one = "const p = GPUDevice.prototype, real = p.createRenderPipeline;
        p.createRenderPipeline = function (d) {
            p.createRenderPipeline = real;
            return real.call(this, { ...d, vertex: { ...d.vertex, entryPoint: 'absent' } });
        }";
    js_sys::eval(spoil_one).unwrap();
    assert_blames(&rig.error().await, "red", "absent");
    assert_eq!(rig.texel().await, [255, 0, 0, 255]);
}

#[wasm_bindgen]
pub async fn a_late_error_resets_history_rebuilds_caches_and_spares_what_persists() {
    let (mut rig, fault) = (Rig::on(&open().await), Rc::new(Cell::new(Fault::None)));
    let [history, cached, kept] = [Texture::history, Texture::cached, Texture::persistent]
        .map(|lifetime| rig.graph.texture("kept", lifetime(Texture::new(Rgba8Unorm))));
    rig.graph.add_pass(paint("trail", Some(history.previous()), "c + 0.1").to(history));
    let first = rig.graph.add_pass(paint("first", None, RED).to(kept));
    rig.frame().await.unwrap();
    rig.graph.remove_pass(first);

    // The cache is filled by the one bad frame.
    rig.graph.add_pass(paint("cache", Some(kept), "c.grba").to(cached));
    rig.graph.add_pass(paint("show", Some(cached), "c").to(rig.graph.output()));
    rig.graph.add_pass(paint("trail shown", Some(history), "c").scissor(3, 3, 1, 1).to(rig.graph.output()));
    rig.graph.add_pass(Faulty(fault.clone()));
    fault.set(Fault::Command);
    rig.frame().await.unwrap();
    assert!(rig.graph.history_valid(history));
    let error = rig.error().await;
    assert!(!rig.graph.history_valid(history), "{error}");
    fault.set(Fault::None);
    assert_eq!(rig.texel().await, [0, 255, 0, 255]);
}

#[wasm_bindgen]
pub async fn an_error_that_does_not_come_again_is_reported_to_its_own_graph() {
    let (mut rig, _, fault) = red(Fault::Command).await;
    let mut other = Rig::on(&(rig.graph.device().clone(), rig.graph.queue().clone()));
    rig.frame().await.unwrap();
    fault.set(Fault::None);
    for _ in 0..10 {
        other.frame().await.unwrap();
    }
    let error = rig.error().await;
    assert!(matches!(&error, Error::Gpu { pass: None, cause } if cause.contains("Scissor")), "{error}");
}

#[wasm_bindgen]
pub async fn a_frame_that_keeps_failing_is_tried_ever_more_rarely() {
    let (mut rig, faulty, _) = red(Fault::Command).await;
    let mut refused_in_a_row = 0;
    let counted = |_: &mut Graph, rendered: Result<_, _>| {
        refused_in_a_row = if rendered.is_err() { refused_in_a_row + 1 } else { 0 };
        (refused_in_a_row > 9).then_some(())
    };
    rig.until(counted).await;
    rig.graph.set_enabled(faulty, false);
    assert_eq!(rig.frame().await.unwrap(), Outcome::Submitted);
}

#[wasm_bindgen]
pub async fn a_lost_device_is_reported_and_can_be_replaced() {
    let (mut rig, ..) = red(Fault::None).await;
    rig.frame().await.unwrap();
    rig.graph.device().destroy();
    assert!(matches!(rig.error().await, Error::DeviceLost));
    rig.move_to(&open().await);
    assert_eq!(rig.texel().await, [255, 0, 0, 255]);
}
