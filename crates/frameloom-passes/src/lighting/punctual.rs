use crate::World;
use frameloom::{Buffer, Declare, Dispatch, FrameData, NodeHandle, Pass, PassResult, Prepare, wgsl};

/// Columns, rows and depth slices together: three times `BINS` in `shaders/lighting/lights.wgsl`.
const BINS: usize = 3 * 64;

/// Finds which parts of the view each punctual light reaches, so that a pixel visits only its own.
///
/// Without it the scene has only the sun and the sky.
pub struct PunctualLights {
    world: World,
    node: NodeHandle,
}

impl PunctualLights {
    /// Add it before the passes that shade.
    pub fn new(world: World) -> Self {
        Self { world, node: NodeHandle::default() }
    }
}

impl<D: FrameData> Pass<D> for PunctualLights {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let world = self.world;
        d.reads(world.contents);
        let shader =
            wgsl!("../../shaders/camera.wgsl", "../../shaders/lighting/lights.wgsl", "../../shaders/lighting/bin.wgsl");
        let node = Dispatch::new("lights", shader).bind("camera", world.camera).bind("lighting", world.lighting);
        self.node = d.dispatch(node.bind("lights", world.lights).bind("light_bins", world.light_bins.overwrite()));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let words = p.get(self.world.contents)?.lighting.words_per_bin;
        p.set_buffer(self.world.light_bins, Buffer::of::<u32>(BINS * words.next_power_of_two() as usize));
        p.set_groups(self.node, [words, 3, 1]);
        Ok(())
    }
}
