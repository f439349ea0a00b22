//! The order in which batches are drawn into the shadow map.

use crate::gpu_scene::Batches;
use crate::scene::Topology;
use glam::Vec3;
use std::sync::Arc;

/// The opaque batches that cast shadows, from the sun downwards, so that the depth test rejects most fragments early.
#[derive(Default)]
pub(super) struct Casters {
    /// Indices of opaque batches.
    pub order: Vec<usize>,
    sorted_for: Option<(Arc<Batches>, Vec3)>,
}

impl Casters {
    /// With a zero `to_sun`, batches keep their own order.
    pub fn sort(&mut self, batches: &Arc<Batches>, to_sun: Vec3) {
        if self.sorted_for.as_ref().is_some_and(|(sorted, sun)| Arc::ptr_eq(sorted, batches) && *sun == to_sun) {
            return;
        }
        self.sorted_for = Some((batches.clone(), to_sun));
        let group = &batches.opaque;
        let variant = |index: usize| group.variants[group.batches[index].variant];
        self.order.clear();
        self.order.extend((0..group.batches.len()).filter(|&index| variant(index).topology == Topology::Triangles));
        // Masked batches come last, and stay grouped by their materials.
        let solid = self.order.partition_point(|&index| !variant(index).is_masked);
        if to_sun != Vec3::ZERO {
            let height = |index: &usize| group.batches[*index].center.dot(to_sun);
            self.order[..solid].sort_by(|a, b| height(b).total_cmp(&height(a)));
        }
    }
}
