//! The wrapper that draws one version of a texture into the preview.
//!
//! It is an ordinary reader, so the planner keeps that version in memory even if it is normally fused or memoryless.

use bytemuck::{Pod, Zeroable};
use frameloom::{
    Declare, Draw, FrameData, Handle, NodeHandle, Pass, PassId, PassResult, Pipeline, Prepare, Shader, TextureHandle,
    Uniform, wgsl,
};

use crate::texels::Readable;

/// The texels to show, and when in the frame to take them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Aim {
    pub texture: TextureHandle,
    pub version: Version,
    pub mip: u32,
    pub layer: u32,
    pub stencil: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Version {
    pub pass: PassId,
    pub node: NodeHandle,
    pub moment: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Moment {
    After,
    Before,
    LastFrame,
}

/// How to show them: `Look` in probe.wgsl.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Look {
    pub corner: [f32; 2],
    pub extent: [f32; 2],
    pub pixels: [f32; 2],
    pub range: [f32; 2],
    /// 0 for colour, then 1 to 4 for one channel in grey.
    pub channel: u32,
    /// The slice of a 3D texture, or the sample of a multisampled one.
    pub slice: u32,
    pub fit_range: u32,
    pub encode: u32,
}

pub(super) struct Probe {
    aim: Aim,
    preview: TextureHandle,
    uniform: Option<Uniform<Look>>,
    pub look: Look,
}

impl Probe {
    pub fn new(aim: Aim, preview: TextureHandle) -> Self {
        Self { aim, preview, uniform: None, look: Look::default() }
    }
}

impl<D: FrameData> Pass<D> for Probe {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let Aim { texture, version, mip, layer, stencil } = self.aim;
        self.uniform = None;
        // The wrapped pass may have declared something else since the click.
        let is_texture = |used: &Handle| matches!(used, Handle::Texture(used) if used.whole() == texture);
        let nodes = d.nodes();
        let found =
            nodes.iter().any(|node| node.handle == version.node && node.uses.iter().any(|used| is_texture(&used.0)));
        let handle = if stencil { texture.stencil() } else { texture };
        let Some(source) = Readable::new(d, handle).filter(|_| found) else { return Ok(()) };
        let last = [d.mip_count(texture), source.info.shape.layers()].map(|count| count.saturating_sub(1));
        let handle = handle.mip(mip.min(last[0])).layer(layer.min(last[1]));
        let handle = if version.moment == Moment::LastFrame { handle.previous() } else { handle.or([0.0; 4]) };
        match version.moment {
            Moment::Before => d.before(version.node),
            Moment::After | Moment::LastFrame => d.after(version.node),
        }
        let look = *self.uniform.insert(d.uniform("look", self.look));
        let shader = wgsl!("probe.wgsl").and(Shader::new("previewed texture", source.wgsl("source", 1)));
        let node = Draw::new("inspector preview").color(self.preview.clear()).bind("source", handle).bind("look", look);
        d.draw(node.pipeline(Pipeline::new(shader)), |this, recorder, _| {
            let [width, height] = this.look.pixels.map(|pixels| pixels.max(1.0));
            recorder.set_viewport(0.0, 0.0, width, height, 0.0..1.0);
            recorder.draw(0..3, 0..1);
            Ok(())
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.uniform.into_iter().for_each(|uniform| p.set(uniform, self.look));
        Ok(())
    }

    fn is_tool(&self) -> bool {
        true
    }
}
