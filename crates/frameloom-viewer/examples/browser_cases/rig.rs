//! A graph on a device of its own, and a pass that goes wrong on request.

use frameloom::*;
use std::{cell::Cell, rc::Rc};
use wgpu::TextureFormat::Rgba8Unorm;

/// An answer takes a frame or two. This many frames without it fail the case.
const MOST_FRAMES: usize = 300;

pub struct Rig {
    pub graph: Graph,
    target: wgpu::Texture,
}

pub async fn open() -> (wgpu::Device, wgpu::Queue) {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await.unwrap();
    adapter.request_device(&Default::default()).await.unwrap()
}

pub fn target(device: &wgpu::Device) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 4, height: 4, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

/// A pixel node that gives `color`, in which `c` is the texel of its `source`, if it has one.
pub fn paint(name: &'static str, source: Option<TextureHandle>, color: &str) -> Pixel {
    let binding = "@group(0) @binding(0) var source: texture_2d<f32>;";
    let [binding, load] = source.map_or(["", ""], |_| [binding, "let c = textureLoad(source, vec2i(at.xy), 0);"]);
    let entry = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f";
    let node = Pixel::new(name, Shader::new(name, format!("{binding} {entry} {{ {load} return {color}; }}")));
    source.into_iter().fold(node, |node, source| node.bind("source", source))
}

impl Rig {
    pub fn on((device, queue): &(wgpu::Device, wgpu::Queue)) -> Self {
        Self { graph: Graph::new(device, queue, Rgba8Unorm), target: target(device) }
    }

    pub fn move_to(&mut self, (device, queue): &(wgpu::Device, wgpu::Queue)) {
        self.graph.replace_device(device, queue);
        self.target = target(device);
    }

    /// Renders, and gives the browser a turn.
    pub async fn frame(&mut self) -> Result<Outcome, Error> {
        let rendered = self.graph.render(&(), &self.target);
        let turn = js_sys::Promise::new(&mut |done, _| {
            web_sys::window().unwrap().set_timeout_with_callback_and_timeout_and_arguments_0(&done, 20).unwrap();
        });
        wasm_bindgen_futures::JsFuture::from(turn).await.unwrap();
        rendered
    }

    pub async fn until<T>(&mut self, mut found: impl FnMut(&mut Graph, Result<Outcome, Error>) -> Option<T>) -> T {
        let mut last = String::new();
        for _ in 0..MOST_FRAMES {
            let rendered = self.frame().await;
            last = rendered.as_ref().err().map_or(last, Error::to_string);
            if let Some(found) = found(&mut self.graph, rendered) {
                return found;
            }
        }
        panic!("it did not happen in {MOST_FRAMES} frames. The last error: {last}");
    }

    pub fn would_change(&mut self) -> bool {
        self.graph.would_change(&(), &self.target).unwrap()
    }

    pub async fn error(&mut self) -> Error {
        self.until(|_, rendered| rendered.err()).await
    }

    /// The output's first texel in the first frame that succeeds.
    pub async fn texel(&mut self) -> [u8; 4] {
        let readback = self.graph.add_pass(Readback::new(self.graph.output()));
        self.graph[readback].request();
        let data = self.until(|graph, _| graph[readback].take()).await;
        self.graph.remove_pass(readback);
        data.to_vec()[0]
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    /// A scissor past the target, which voids the frame's commands.
    Command,
    /// A write past the end of a buffer.
    Upload,
}

/// Draws nothing. It holds an `Rc`, and so is neither `Send` nor `Sync`.
pub struct Faulty(pub Rc<Cell<Fault>>);

impl Pass for Faulty {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let (fault, output) = (self.0.clone(), d.output());
        d.raw_render(Raw::new("faulty").color(output.keep()), move |_, pass, _| {
            if fault.get() == Fault::Command {
                pass.set_scissor_rect(0, 0, 999, 999);
            }
            Ok(())
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        if self.0.get() == Fault::Upload {
            let usage = wgpu::BufferUsages::COPY_DST;
            let small = wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: false };
            p.queue().write_buffer(&p.device().create_buffer(&small), 0, &[0; 64]);
        }
        Ok(())
    }
}
