//! Frames of any length, for races.

use anyhow::Result;
use wgpu::TextureFormat::{R32Float, Rgba8Unorm, Rgba16Float};

use crate::{
    frames::{Access, Kind, Lifetime, Load, PassSpec, Resource, Role, Size, Spec},
    random::Dice,
};

/// How the passes of a frame depend on each other.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    /// Each reads the one before.
    Chain,
    /// Half of them read the first, and each of the others draws one of those results on the output.
    Fan,
    /// Each is of any kind, and reads a recent result and any earlier one.
    Random,
}

impl Shape {
    /// A frame of this many passes, none of which can be culled.
    pub fn frame(self, passes: usize, seed: u64) -> Result<Spec> {
        let (mut dice, full) = (Dice::new(seed), Size::Scale { scale: 1.0 });
        let output = Resource { lifetime: Lifetime::Imported, ..Resource::texture("output", Rgba8Unorm, full) };
        let mut spec = Spec { resources: vec![output], shares_shaders: true, ..Spec::default() };
        let mut unread = Vec::new();
        for pass in 0..passes {
            let (name, last) = (format!("t{pass}"), pass + 1 == passes);
            let (kind, sources) = match self {
                _ if pass == 0 => (Kind::Pixel, vec![]),
                Self::Chain => (Kind::Pixel, vec![pass - 1]),
                Self::Fan if pass <= (passes - 1) / 2 => (Kind::Pixel, vec![0]),
                Self::Fan => (Kind::Draw, vec![pass - passes / 2]),
                Self::Random => {
                    let kind = if last { Kind::Pixel } else { dice.pick([Kind::Draw, Kind::Pixel, Kind::Compute]) };
                    let kept = if last || dice.percent(50) { 0 } else { unread.len().min(2) };
                    let mut sources = unread.split_off(kept);
                    sources.extend(Some(dice.below(pass)).filter(|any| !sources.contains(any)));
                    unread.retain(|earlier| !sources.contains(earlier));
                    (kind, sources)
                }
            };
            let random = matches!(self, Self::Random);
            let target = if last || (kind == Kind::Draw && !random) { "output" } else { &name };
            let mut accesses = vec![match kind {
                Kind::Compute => Access::new(target, Role::StorageWrite, Load::Overwrite),
                Kind::Draw => Access::new(target, Role::Color, Load::Keep),
                _ => Access::new(target, Role::Color, Load::Overwrite),
            }];
            for source in sources {
                let role = if random && dice.percent(50) { Role::OwnPixel } else { Role::Sampled };
                accesses.push(Access::new(&format!("t{source}"), role, Load::Keep));
            }
            let format = if random { dice.pick([Rgba8Unorm, Rgba16Float, R32Float]) } else { Rgba8Unorm };
            spec.resources.push(Resource::texture(name, format, full));
            spec.passes.push(PassSpec { name: format!("p{pass}"), kind, accesses, ..PassSpec::default() });
            unread.push(pass);
        }
        spec.linked()
    }
}
