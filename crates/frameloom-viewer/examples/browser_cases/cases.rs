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
