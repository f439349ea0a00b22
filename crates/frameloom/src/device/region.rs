//! A rectangle of a host's texture view, as a target.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Canvas, TargetInfo, canvas::Painting};

/// A rectangle of a view that someone else owns, as a [`Target`](crate::Target). The rest of the view is left alone.
///
/// To the graph the rectangle is the whole output: it has that size, with the origin at its top left, and each frame
/// starts from transparent black. The picture goes through a [`Canvas`] of the graph's, which costs one full-size draw.
///
/// ```
/// # use frameloom::{*, wgpu::TextureFormat};
/// # let gpu = frameloom_testing::Gpu::new();
/// # let view = gpu.target(TextureFormat::Rgba8Unorm, [64, 64]).create_view(&Default::default());
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, TextureFormat::Rgba8Unorm);
/// graph.render(&(), Region::new(&view, [8, 16], [40, 30]))?;
/// assert_eq!(graph.output_size(), [40, 30]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Region<'a> {
    view: &'a wgpu::TextureView,
    corner: [i32; 2],
    size: [u32; 2],
    format: wgpu::TextureFormat,
    clip: Option<([u32; 2], [u32; 2])>,
    blend: Option<wgpu::BlendState>,
}

impl<'a> Region<'a> {
    /// The pixels of `size` from the top left `corner` on. What lies outside the view is cut off, and an empty size
    /// skips the frame. The view is of one mip and layer, and needs only `RENDER_ATTACHMENT` usage.
    pub fn new(view: &'a wgpu::TextureView, corner: [i32; 2], size: [u32; 2]) -> Self {
        Self { view, corner, size, format: view.texture().format(), clip: None, blend: None }
    }

    /// The view's format, where that is not its texture's. It need not be the output's: see [`Canvas::new`].
    pub fn view_format(self, format: wgpu::TextureFormat) -> Self {
        Self { format, ..self }
    }

    /// Draws only the part that lies in this second rectangle of the view, as inside a scroll area. wgpu does not tell
    /// a view's size, so in a view of a smaller mip the rectangle must lie inside.
    pub fn clip(self, corner: [u32; 2], size: [u32; 2]) -> Self {
        Self { clip: Some((corner, size)), ..self }
    }

    /// Blends the picture over what the rectangle holds. By default it replaces that.
    pub fn blend(self, blend: wgpu::BlendState) -> Self {
        Self { blend: Some(blend), ..self }
    }

    pub(super) fn info(&self) -> TargetInfo {
        let size = wgpu::Extent3d { width: self.size[0], height: self.size[1], depth_or_array_layers: 1 };
        TargetInfo { size, format: self.format, usage: wgpu::TextureUsages::RENDER_ATTACHMENT, samples: 1 }
    }

    /// A canvas for an output in `format` that is painted here: the `earlier` one, if it still suits.
    pub(crate) fn canvas(&self, format: wgpu::TextureFormat, earlier: Option<Canvas>) -> Canvas {
        let samples = self.view.texture().sample_count();
        let painting = Painting { from: format, to: self.format, depth: None, samples, blend: self.blend };
        let mut canvas =
            earlier.filter(|canvas| canvas.painting() == painting).unwrap_or_else(|| Canvas::with(painting));
        canvas.resize(self.size);
        // Holding the texture instead would keep a window's image from its swapchain.
        let texture = self.view.texture();
        // Hosts make a new view in each frame, so it counts only where it may be of another mip or layer.
        let part = (texture.mip_level_count() > 1 || texture.depth_or_array_layers() > 1).then_some(self.view);
        canvas.set_place(FxBuildHasher.hash_one((texture, part, self.corner, self.clip)));
        canvas
    }

    pub(crate) fn paint(&self, canvas: &Canvas, encoder: &mut wgpu::CommandEncoder) {
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let color = wgpu::RenderPassColorAttachment { view: self.view, depth_slice: None, resolve_target: None, ops };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("frameloom region"),
            color_attachments: &[Some(color)],
            ..Default::default()
        });
        let whole = [self.view.texture().width(), self.view.texture().height()];
        // wgpu refuses a viewport that lies far outside the view.
        let misses = |axis: usize| {
            let start = i64::from(self.corner[axis]);
            start >= i64::from(whole[axis]) || start + i64::from(self.size[axis]) <= 0
        };
        if misses(0) || misses(1) {
            return;
        }
        if let Some((corner, size)) = self.clip {
            let [x, y] = [0, 1].map(|axis| corner[axis].min(whole[axis]));
            pass.set_scissor_rect(x, y, size[0].min(whole[0] - x), size[1].min(whole[1] - y));
        }
        let ([x, y], [width, height]) = (self.corner, self.size);
        pass.set_viewport(x as f32, y as f32, width as f32, height as f32, 0.0, 1.0);
        canvas.paint_acquired(&mut pass);
    }
}
