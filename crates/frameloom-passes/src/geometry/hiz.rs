use frameloom::wgpu;
use frameloom::{Declare, Dispatch, FrameData, Pass, PassResult, Resources, Texture, TextureHandle, wgsl};

/// Builds a pyramid in which each texel is the farthest depth, so the least, of the pixels under it.
pub struct HiZ {
    depth: TextureHandle,
    pyramid: TextureHandle,
}

impl HiZ {
    /// Creates a texture for the pyramid over `depth`: half its size, with six mips.
    pub fn pyramid(resources: &mut Resources, depth: TextureHandle) -> TextureHandle {
        resources.texture("hiz", Texture::new(wgpu::TextureFormat::R32Float).size_of(depth).scale(0.5).mips(6))
    }

    /// Fills every mip of `pyramid`. Where nothing has written `depth` yet, everything is far.
    pub fn new(depth: TextureHandle, pyramid: TextureHandle) -> Self {
        Self { depth, pyramid }
    }
}

impl<D: FrameData> Pass<D> for HiZ {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let mut finer = self.depth.or([0.0; 4]);
        for level in 0..d.mip_count(self.pyramid) {
            let coarser = self.pyramid.mip(level);
            let node = Dispatch::new(&format!("hiz.{level}"), wgsl!("../../shaders/geometry/hiz.wgsl"));
            d.dispatch(node.bind("finer", finer).bind("coarser", coarser.overwrite()).over(coarser));
            finer = coarser;
        }
        Ok(())
    }
}
