//! Refuses, while planning, what wgpu would refuse only once it sees a render pass. It never sees a native one.

use frameloom_plan as plan;

use crate::{Error, device::Gpu};

pub(super) fn check_multiview(gpu: &Gpu, node: &plan::Node) -> Result<(), Error> {
    if !node.multiview {
        return Ok(());
    }
    let attached = node.accesses.iter().filter(|access| access.role.is_attachment());
    let views = attached.map(|access| access.part.layers.len()).max().unwrap_or(1);
    let most = gpu.limits.max_multiview_view_count;
    let problem = if !gpu.features.contains(wgpu::Features::MULTIVIEW) {
        "it uses multiview, which this device does not support: request `Features::MULTIVIEW`".into()
    } else if views > most as usize {
        format!("it draws {views} views and the device allows {most}: request a higher `max_multiview_view_count`")
    } else {
        return Ok(());
    };
    Err(Error::misuse(&node.name, problem))
}
