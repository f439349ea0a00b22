use crate::geometry::make_room;
use crate::{SteadyCamera, World};
use frameloom::{Declare, Dispatch, FrameData, NodeHandle, Pass, PassResult, Prepare, Uniform, wgsl};

/// Columns, rows and depth slices together: three times `BINS` in `shaders/lighting/lights.wgsl`.
const BINS: u64 = 3 * 64;

/// Finds which parts of the view each punctual light reaches, so that a pixel visits only its own.
///
/// Without it the scene has only the sun and the sky.
pub struct PunctualLights {
    world: World,
    camera: SteadyCamera,
    light_count: Uniform<u32>,
    node: NodeHandle,
}

impl PunctualLights {
    /// Add it before the passes that shade.
    pub fn new(world: World) -> Self {
        Self {
            world,
            camera: SteadyCamera::new(world.camera),
            light_count: Uniform::default(),
            node: NodeHandle::default(),
        }
    }
}

impl<D: FrameData> Pass<D> for PunctualLights {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let world = self.world;
        d.reads(world.shared.contents);
        self.light_count = d.uniform("light_count", 0);
        let shader =
            wgsl!("../../shaders/camera.wgsl", "../../shaders/lighting/lights.wgsl", "../../shaders/lighting/bin.wgsl");
        let node = Dispatch::new("lights", shader)
            .bind("camera", self.camera.declare(d))
            .bind("light_count", self.light_count);
        self.node =
            d.dispatch(node.bind("lights", world.shared.lights).bind("light_bins", world.light_bins.overwrite()));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.camera.prepare(p)?;
        let contents = p.get(self.world.shared.contents)?;
        let (light_count, words) = (contents.light_count, contents.words_per_bin());
        p.set(self.light_count, light_count);
        make_room(p, self.world.light_bins, words, BINS * 4);
        p.set_groups(self.node, [words, 3, 1]);
        Ok(())
    }
}
