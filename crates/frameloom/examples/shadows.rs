//! Shadow mapping, with a map that is drawn again only when the sun moves: `cargo run --example shadows`.

mod headless;

use frameloom::wgpu::{CompareFunction, TextureFormat, util::DeviceExt};
use frameloom::*;
use glam::{Mat4, Vec3};

/// The centre and the half size of the ground, and of a slab above it.
const BOXES: [[[f32; 3]; 2]; 2] = [[[0.0, -0.1, 0.0], [4.0, 0.1, 4.0]], [[0.0, 1.5, 0.0], [0.7, 0.1, 0.7]]];

/// What each frame hands to the passes.
struct Scene {
    sun: Vec3,
    boxes: wgpu::Buffer,
}

impl FrameData for Scene {
    type Data<'a> = Scene;
}

fn boxes_pipeline() -> Pipeline {
    let attributes = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3];
    Pipeline::new(wgsl!("shaders/shadows.wgsl")).instance_buffer::<[[f32; 3]; 2]>(&attributes)
}

fn draw_boxes(recorder: &mut Recorder, frame: &Frame<Scene>) -> PassResult {
    recorder.set_vertex_buffer(0, &frame.data.boxes, 0);
    recorder.draw(0..36, 0..BOXES.len() as u32);
    Ok(())
}

/// Looks at the origin from `eye`, and sees 4 units to each side.
fn view_from(eye: Vec3) -> Mat4 {
    let projection = glam::camera::rh::proj::directx::orthographic(-4.0, 4.0, -4.0, 4.0, 0.0, 20.0);
    projection * glam::camera::rh::view::look_at_mat4(eye.normalize() * 10.0, Vec3::ZERO, Vec3::NEG_Z)
}

struct Shadows {
    map: TextureHandle,
    light: Uniform<Mat4>,
}

impl Pass<Scene> for Shadows {
    fn declare(&mut self, d: &mut Declare<Self, Scene>) -> PassResult {
        let node = Draw::new("shadows").depth(self.map.clear()).bind("view", self.light);
        let pipeline = boxes_pipeline().no_fragment().depth_bias(2, 2.0);
        d.draw(node.pipeline(pipeline), |_this, recorder, frame| {
            println!("drawing the shadow map");
            draw_boxes(recorder, frame)
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, scene: &Scene) -> PassResult {
        // The same value again is no change, so the cached map stays as it is.
        p.set(self.light, view_from(scene.sun));
        Ok(())
    }
}

fn main() -> headless::Result {
    let (device, queue) = headless::open()?;
    let mut graph: Graph<Scene> = Graph::new(&device, &queue, headless::FORMAT);
    let target = graph.create_target(headless::SIZE)?;
    let map = graph.texture("shadow map", Texture::new(TextureFormat::Depth32Float).size(1024, 1024).cached());
    let depth = graph.texture("depth", Texture::new(TextureFormat::Depth32Float).output_size());
    let light = graph.uniform("light", Mat4::IDENTITY);

    graph.add_pass(Shadows { map, light });
    let lit = Draw::new("lit")
        .color(graph.output().clear_to([0.1, 0.2, 0.4, 1.0]))
        .depth(depth.clear())
        .uniform("view", view_from(Vec3::new(0.0, 3.0, 2.0)))
        .bind("light", light)
        .bind("shadow_map", map)
        .bind("closer", Sampler::LINEAR.compare(CompareFunction::LessEqual))
        .pipeline(boxes_pipeline());
    graph.add_draw(lit, draw_boxes);

    let boxes = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some("boxes"),
        contents: bytemuck::cast_slice(&BOXES),
        usage: wgpu::BufferUsages::VERTEX,
    });
    let mut scene = Scene { sun: Vec3::ZERO, boxes };
    for (x, file) in [(1.0, "shadows_morning.png"), (-1.0, "shadows_evening.png")] {
        scene.sun = Vec3::new(x, 1.0, 0.0);
        for _ in 0..3 {
            graph.render(&scene, &target)?;
        }
        headless::save(&graph, &target, file)?;
    }
    Ok(())
}
