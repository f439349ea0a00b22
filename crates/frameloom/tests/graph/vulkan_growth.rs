//! What the Vulkan executor holds and submits does not grow with the frames or the materials.

use std::sync::{Arc, Mutex};

use crate::{
    failure::{Fault, Faulty},
    support::*,
    vulkan::{COVER, draw, native, soil_memory, texture},
};

struct HiddenWindow;

impl Swapchain for HiddenWindow {
    fn info(&self) -> TargetInfo {
        let size = wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 };
        TargetInfo { size, format: Rgba8Unorm, usage: wgpu::TextureUsages::RENDER_ATTACHMENT, samples: 1 }
    }

    fn acquire(&mut self, _: &wgpu::Device) -> Result<Option<wgpu::Texture>, Error> {
        Ok(None)
    }

    fn present(&mut self, _: &wgpu::Queue) {}
}

#[test]
fn replaced_imports_are_let_go_of_while_frames_are_skipped_fail_or_are_dropped() {
    let gpu = Gpu::new();
    type EndFrame = fn(&mut Rig);
    let endings: [(Option<Fault>, EndFrame); 3] = [
        (None, |rig| assert_eq!(rig.graph.render(&(), &mut HiddenWindow).unwrap(), Outcome::Skipped)),
        (Some(Fault::Execute), |rig| assert!(rig.try_frame().is_err())),
        (None, |rig| assert!(rig.graph.record(&(), &rig.target).unwrap().is_some())),
    ];
    for (fault, end_frame) in endings {
        let mut rig = native(&gpu);
        let (out, half) = (rig.out, rig.texture("half", color().scale(0.5)));
        let video = rig.import_texture("video", &gpu.target(Rgba8Unorm, SIZE));
        rig.add_pass(show("convert", video).to(half));
        rig.add_pass(show("show", half).to(out));
        rig.add_pass(Faulty(out, fault));
        let mut after = |frames: usize| {
            for _ in 0..frames {
                rig.replace_texture(video, &gpu.target(Rgba8Unorm, SIZE));
                end_frame(&mut rig);
            }
            crate::steady::live_textures(&gpu)
        };
        let settled = after(16);
        assert!(settled > 0 && after(24) <= settled);
    }
}

#[test]
fn new_materials_and_meshes_are_zeroed_together_even_after_a_failed_frame() {
    let gpu = Gpu::new();
    let mut rig = native(&gpu);
    let submits = || {
        let index = format!("{:?}", gpu.queue.submit([]));
        index.chars().filter(char::is_ascii_digit).collect::<String>().parse::<u64>().unwrap()
    };
    let main = "@fragment fn main() -> @location(0) vec4f { return textureLoad(source, vec2i(0), 0); }";
    let pipeline = Pipeline::new(Shader::new("textured", format!("{SOURCE}{COVER}{main}"))).material(0).blend(ADD);
    let objects = Arc::new(Mutex::new(Vec::<(Material, wgpu::Buffer)>::new()));
    let (out, drawn) = (rig.out, objects.clone());
    rig.add_pass(draw(Draw::new("scene").color(out.clear()), pipeline, move |recorder| {
        for (material, mesh) in drawn.lock().unwrap().iter() {
            recorder.set_material(0, material);
            recorder.set_vertex_buffer(0, mesh, 0);
            recorder.draw(0..3, 0..1);
        }
    }));
    let apart = rig.texture("apart", color().persistent());
    let faulty = rig.add_pass(Faulty(apart, None));
    rig.frame();

    let _block = soil_memory(&gpu);
    objects.lock().unwrap().extend((0..40).map(|_| {
        let view = texture(&gpu, wgpu::TextureUsages::TEXTURE_BINDING).create_view(&Default::default());
        (Material::new("paper").bind("source", &view), buffer(&gpu, &[0]))
    }));
    rig[faulty].1 = Some(Fault::Execute);
    assert!(rig.try_frame().is_err());
    rig[faulty].1 = None;
    let [with_new_assets, steady] = [(); 2].map(|()| {
        let before = submits();
        rig.frame();
        let counted = submits() - before;
        assert_eq!(rig.columns(&rig.target), "....");
        counted
    });
    assert_eq!(with_new_assets, steady + 1);
}
