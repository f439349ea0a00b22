//! A picture that a graph draws, and that a host then paints inside a render pass of its own.

use wgpu::{TextureFormat, TextureUsages};

use super::{Swapchain, TargetInfo, catch, compat};
use crate::{Error, slots::unique};

/// A target for a host that lends only a render pass, as egui's paint callbacks do.
///
/// The graph draws to it as to a window: each frame starts from transparent black. [`paint`](Self::paint) then draws
/// the last finished picture over the pass's viewport. A frame in which no pass draws to it leaves that as it is. A clone
/// is cheap and shares the picture, also when it is rendered to.
///
/// ```
/// # use frameloom::{*, wgpu::TextureFormat};
/// # let gpu = frameloom_testing::Gpu::new();
/// let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, TextureFormat::Rgba8UnormSrgb);
/// let mut canvas = Canvas::new(TextureFormat::Rgba8UnormSrgb, TextureFormat::Bgra8Unorm);
///
/// canvas.resize([320, 200]);
/// graph.render(&(), &mut canvas)?;
/// let in_the_hosts_pass = |pass: &mut wgpu::RenderPass| canvas.paint(pass);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Canvas {
    size: [u32; 2],
    painting: Painting,
    pipeline: Option<(wgpu::Device, wgpu::RenderPipeline)>,
    /// What the graph draws to. It differs from what is shown only until a frame of a new size succeeds.
    acquired: Option<Picture>,
    shown: Option<Picture>,
    /// New with each texture, and each place that a region paints it to.
    identity: u64,
    /// A hash of that place.
    place: u64,
}

/// All that the pipeline depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Painting {
    pub from: TextureFormat,
    pub to: TextureFormat,
    pub depth: Option<TextureFormat>,
    pub samples: u32,
    pub blend: Option<wgpu::BlendState>,
}

#[derive(Clone, Debug)]
struct Picture {
    texture: wgpu::Texture,
    pipeline: wgpu::RenderPipeline,
    group: wgpu::BindGroup,
}

impl Canvas {
    const USAGE: TextureUsages = TextureUsages::RENDER_ATTACHMENT
        .union(TextureUsages::TEXTURE_BINDING)
        .union(TextureUsages::COPY_SRC)
        .union(TextureUsages::COPY_DST);

    /// An empty canvas for a graph's output in `format`, to be painted in passes whose one colour target is in
    /// `host_format`. sRGB and float formats hold linear light and the others sRGB codes, and painting converts.
    pub fn new(format: TextureFormat, host_format: TextureFormat) -> Self {
        Self::with(Painting { from: format, to: host_format, depth: None, samples: 1, blend: None })
    }

    pub(crate) fn with(painting: Painting) -> Self {
        Self { size: [0; 2], painting, pipeline: None, acquired: None, shown: None, identity: unique(), place: 0 }
    }

    fn changed(self, painting: Painting) -> Self {
        Self { size: self.size, ..Self::with(painting) }
    }

    /// The host's pass has a depth or stencil attachment in this format, which painting leaves alone.
    #[must_use]
    pub fn host_depth(self, format: TextureFormat) -> Self {
        let painting = Painting { depth: Some(format), ..self.painting };
        self.changed(painting)
    }

    /// The host's pass has this many samples a pixel.
    #[must_use]
    pub fn host_samples(self, samples: u32) -> Self {
        let painting = Painting { samples, ..self.painting };
        self.changed(painting)
    }

    /// Blends the picture over what the host has drawn. By default it replaces that.
    #[must_use]
    pub fn blend(self, blend: wgpu::BlendState) -> Self {
        let painting = Painting { blend: Some(blend), ..self.painting };
        self.changed(painting)
    }

    /// Sets the size in pixels of the frames from now on. They are skipped while it is empty.
    pub fn resize(&mut self, size: [u32; 2]) {
        self.size = size;
    }

    /// The last finished picture, for a host that would rather sample it. It is another texture after a resize.
    pub fn texture(&self) -> Option<&wgpu::Texture> {
        self.shown.as_ref().map(|picture| &picture.texture)
    }

    /// Stretches the last finished picture over the pass's viewport, within its scissor. Before the first it does
    /// nothing. It sets the pass's pipeline and its first bind group.
    pub fn paint(&self, pass: &mut wgpu::RenderPass) {
        self.shown.iter().for_each(|picture| picture.paint(pass));
    }

    pub(crate) fn painting(&self) -> Painting {
        self.painting
    }

    pub(crate) fn set_place(&mut self, place: u64) {
        if std::mem::replace(&mut self.place, place) != place {
            self.identity = unique();
        }
    }

    /// Paints the picture of the frame that is being recorded.
    pub(crate) fn paint_acquired(&self, pass: &mut wgpu::RenderPass) {
        self.acquired.iter().for_each(|picture| picture.paint(pass));
    }

    fn create_picture(&self, device: &wgpu::Device, pipeline: wgpu::RenderPipeline) -> Picture {
        let TargetInfo { size, format, usage, .. } = self.info();
        let descriptor = wgpu::TextureDescriptor { label: Some("canvas"), size, format, usage, ..compat::TEXTURE };
        let texture = device.create_texture(&descriptor);
        let view = texture.create_view(&Default::default());
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("canvas"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) }],
        });
        Picture { texture, pipeline, group }
    }
}

impl Picture {
    fn paint(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.draw(0..3, 0..1);
    }
}

impl Painting {
    fn create_pipeline(&self, device: &wgpu::Device) -> wgpu::RenderPipeline {
        let wgsl = [frameloom_shader::FULLSCREEN_WGSL, include_str!("canvas.wgsl")].concat();
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("canvas"), source });
        let fragment = match [self.from, self.to].map(compat::holds_linear_light) {
            [true, false] => "to_srgb",
            [false, true] => "to_linear",
            _ => "as_it_is",
        };
        let is_premultiplied = self.blend.is_some_and(|blend| blend.color == wgpu::BlendComponent::OVER);
        let constants = &[("PREMULTIPLIED", f64::from(is_premultiplied))];
        let untouched = |format: TextureFormat| wgpu::DepthStencilState {
            format,
            depth_write_enabled: format.has_depth_aspect().then_some(false),
            depth_compare: format.has_depth_aspect().then_some(wgpu::CompareFunction::Always),
            stencil: Default::default(),
            bias: Default::default(),
        };
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("canvas"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
                targets: &[Some(wgpu::ColorTargetState { blend: self.blend, ..self.to.into() })],
            }),
            primitive: Default::default(),
            depth_stencil: self.depth.map(untouched),
            multisample: wgpu::MultisampleState { count: self.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}

impl Swapchain for Canvas {
    fn info(&self) -> TargetInfo {
        let size = wgpu::Extent3d { width: self.size[0], height: self.size[1], depth_or_array_layers: 1 };
        TargetInfo { size, format: self.painting.from, usage: Self::USAGE, samples: 1 }
    }

    fn acquire(&mut self, device: &wgpu::Device) -> Result<Option<wgpu::Texture>, Error> {
        let (Painting { from, to, .. }, [width, height]) = (self.painting, self.size);
        let explain = |error| match error {
            Error::Gpu { cause, .. } => {
                Error::Setup(format!("a {from:?} picture of {width}x{height} cannot be painted to {to:?}: {cause}"))
            }
            other => other,
        };
        let pipeline = match &self.pipeline {
            Some((own, pipeline)) if own == device => pipeline.clone(),
            _ => {
                (self.acquired, self.shown) = (None, None);
                let pipeline = catch(device, || self.painting.create_pipeline(device)).map_err(explain)?;
                self.pipeline = Some((device.clone(), pipeline.clone()));
                pipeline
            }
        };
        if self.acquired.as_ref().is_none_or(|picture| picture.texture.size() != self.info().size) {
            (self.acquired, self.identity) = (None, unique());
            self.acquired = Some(catch(device, || self.create_picture(device, pipeline)).map_err(explain)?);
        }
        Ok(self.acquired.as_ref().map(|picture| picture.texture.clone()))
    }

    fn present(&mut self, _: &wgpu::Queue) {
        self.shown = self.acquired.clone();
    }

    fn presents_on_the_queue(&self) -> bool {
        false
    }

    fn identity(&self) -> u64 {
        self.identity
    }
}
