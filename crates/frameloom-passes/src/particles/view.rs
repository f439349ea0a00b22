//! Sorts and draws particles for one camera.

use super::{Cloud, Sort, shader};
use crate::{CameraUniform, SteadyCamera, World};
use frameloom::wgpu::{BlendState, CompareFunction};
use frameloom::{
    Buffer, Declare, Dispatch, Draw, FrameData, NodeHandle, Pass, PassResult, Pipeline, Prepare, TextureHandle,
    Uniform, Value,
};

/// Sorts the [shared particles](crate::Particles::shared) of a scene for one of its views, and draws them.
pub struct ParticleView {
    drawing: Drawing,
    shared: Value<Option<Cloud>>,
    /// What the nodes were declared for.
    cloud: Option<Cloud>,
}

impl ParticleView {
    /// Draws over `color`, behind what `depth` holds. They may be multisampled.
    pub fn new(world: World, color: TextureHandle, depth: TextureHandle) -> Self {
        Self { drawing: Drawing::new(color, depth, world.camera), shared: world.shared.particles, cloud: None }
    }
}

impl<D: FrameData> Pass<D> for ParticleView {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        d.reads(self.shared);
        // The simulation may have gone since this pass last prepared, and its buffers with it.
        self.cloud = self.cloud.filter(|cloud| d.name(cloud.state).is_some());
        self.cloud.map_or(Ok(()), |cloud| self.drawing.declare(d, cloud))
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let cloud = *p.get(self.shared)?;
        if std::mem::replace(&mut self.cloud, cloud) != cloud {
            p.declare_again();
        } else if cloud.is_some() {
            self.drawing.prepare(p)?;
        }
        Ok(())
    }
}

pub(super) struct Drawing {
    color: TextureHandle,
    depth: TextureHandle,
    camera: SteadyCamera,
    node: NodeHandle,
}

impl Drawing {
    pub fn new(color: TextureHandle, depth: TextureHandle, camera: Uniform<CameraUniform>) -> Self {
        Self { color, depth, camera: SteadyCamera::new(camera), node: NodeHandle::default() }
    }

    pub fn declare<P: 'static, D: FrameData>(&mut self, d: &mut Declare<P, D>, cloud: Cloud) -> PassResult {
        let Cloud { state, emitters, counts, count } = cloud;
        let camera = self.camera.declare(d);
        let order = d.buffer("order", Buffer::of::<[u32; 2]>(count as usize));
        let keys = Dispatch::new("particles.keys", shader()).entry("sort_keys").threads(count, 1, 1);
        let keys = keys.bind("camera", camera).bind("counts", counts);
        d.dispatch(keys.bind("particles", state).bind("unsorted", order.overwrite()));
        Sort::new(order, count).add_nodes(d, "particles.sort")?;

        let discs = Pipeline::new(shader()).blend(BlendState::ALPHA_BLENDING).depth_compare(CompareFunction::Greater);
        let draw = Draw::new("particles.draw").color(self.color).depth_read(self.depth).pipeline(discs);
        let draw = draw.bind("camera", camera).bind("counts", counts).bind("emitters", emitters);
        self.node = d.draw(draw.bind("particles", state).bind("order", order), move |_, recorder, _| {
            recorder.draw(0..6 * count, 0..1);
            Ok(())
        });
        Ok(())
    }

    pub fn prepare(&self, p: &mut Prepare) -> PassResult {
        self.camera.prepare(p)?;
        // Its one draw is fixed when it declares.
        p.set_key(self.node, 0);
        Ok(())
    }
}
