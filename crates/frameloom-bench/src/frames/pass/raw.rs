//! A pass as a raw node, with a pipeline of its own.

use frameloom::{Declare, Frame, Handle, NodeHandle, Raw};

use super::{Phase, SpecPass, Tick};
use crate::frames::{
    Access, Kind, Role,
    copies::{self, End},
    objects::Asset,
    raw::Program,
    state,
};

impl SpecPass {
    pub(super) fn declare_raw(&self, d: &mut Declare<Self, Tick>) -> NodeHandle {
        let pass = self.pass();
        let node = pass.accesses.iter().fold(Raw::new(&pass.name), |node, access| match access.role {
            _ if self.assets[access.index].is_some() => node,
            Role::Sampled | Role::OwnPixel => node.sample(self.texture(access)),
            Role::Samples => node.sample_multisampled(self.texture(access)),
            Role::StorageRead | Role::Visibility => node.storage_read(self.handle(access)),
            Role::StorageWrite => node.storage_write(self.handle(access)),
            Role::StorageReadWrite => node.storage_read_write(self.handle(access)),
            Role::Uniform => node.uniform_buffer(self.buffer(access)),
            Role::Vertex => node.vertices(self.buffer(access)),
            Role::Indirect if pass.mesh => node.vertices(self.buffer(access)),
            Role::Index => node.indices(self.buffer(access)),
            Role::Indirect | Role::Groups => node.indirect(self.buffer(access)),
            Role::CopySrc => node.copy_from(self.handle(access)),
            Role::CopyDst => node.copy_to(self.handle(access)),
            _ => node,
        });
        let node = attach!(self, if pass.stateful { node } else { node.default_state() }, color);
        match pass.kind {
            Kind::Draw | Kind::Pixel => d.raw_render(node, |this, render, frame| {
                let (program, group) = this.bind_raw(frame)?;
                let geometry = this.geometry.try_map(|buffer| frame.buffer(buffer))?;
                program.draw(render, &group, this.pass().stateful.then_some(this.area), geometry);
                if this.fail(Phase::Execute)? {
                    render.set_scissor_rect(0, 0, 1 << 20, 1);
                }
                Ok(())
            }),
            Kind::Compute => d.raw_compute(node, |this, compute, frame| {
                let (program, group) = this.bind_raw(frame)?;
                let groups = state::groups(&this.spec, this.pass(), |access| frame.size(this.texture(access)));
                program.dispatch(compute, &group, groups, this.geometry.try_map(|buffer| frame.buffer(buffer))?);
                if this.fail(Phase::Execute)? {
                    compute.set_bind_group(1000, &group, &[]);
                }
                Ok(())
            }),
            Kind::Copy => d.raw_encoder(node, |this, encoder, frame| {
                for (from, to) in copies::pairs(&this.spec, this.pass(), |access| frame.size(this.texture(access))) {
                    copies::record(encoder, from.map(|from| this.end(frame, from)).transpose()?, this.end(frame, to)?);
                }
                if this.fail(Phase::Execute)? {
                    encoder.pop_debug_group();
                }
                Ok(())
            }),
        }
    }

    fn bind_raw(&self, frame: &Frame<Tick>) -> anyhow::Result<(&Program, wgpu::BindGroup)> {
        let (program, layout) = self.own.as_ref().ok_or(anyhow::anyhow!("it runs before it was prepared"))?;
        let mut resources = vec![frame.uniform(self.params)?];
        for access in self.pass().bound() {
            resources.push(match (&self.assets[access.index], self.handle(access)) {
                (Some(Asset::View(view)), _) => wgpu::BindingResource::TextureView(view),
                (Some(Asset::Buffer(buffer)), _) => access.range.of(buffer),
                (None, Handle::Texture(texture)) => wgpu::BindingResource::TextureView(frame.view(texture)?),
                (None, Handle::Buffer(buffer)) => access.range.of(frame.buffer(buffer)?),
            });
        }
        Ok((program, frame.bind_group(layout, &resources)?))
    }

    fn end<'a>(&self, frame: &Frame<'a, Tick>, access: &Access) -> Result<End<'a>, frameloom::Error> {
        let whole = match self.handle(access) {
            Handle::Buffer(buffer) => End::Buffer(frame.buffer(buffer)?, 0, self.spec.of(access).words() * 4),
            Handle::Texture(texture) => {
                let [width, height] = frame.size(texture);
                End::Texture(frame.texture(texture)?, [width, height, copies::layers(&self.spec, access)])
            }
        };
        Ok(whole.within(access.range))
    }
}
