use frameloom::{Declare, FrameData, Pass, PassResult, Pixel, Sampler, TextureHandle, wgsl};

/// Copies one colour texture to another of any format and size, resolving it if it is multisampled.
///
/// End a chain of effects with it, so that each can be off. At equal sizes it is fused into the shader before it.
#[derive(Clone, Debug)]
pub struct Blit {
    from: TextureHandle,
    to: TextureHandle,
}

impl Blit {
    /// Fills `to` from `from`, whose format must be filterable.
    pub fn new(from: TextureHandle, to: TextureHandle) -> Self {
        Self { from, to }
    }
}

impl<D: FrameData> Pass<D> for Blit {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        d.pixel(node("blit", self.from, self.to));
        Ok(())
    }
}

pub(super) fn node(name: &str, from: TextureHandle, to: TextureHandle) -> Pixel {
    Pixel::new(name, wgsl!("../../shaders/post/blit.wgsl")).bind("color", from).bind("bilinear", Sampler::LINEAR).to(to)
}
