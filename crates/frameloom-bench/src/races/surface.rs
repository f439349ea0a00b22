//! CPU time of a frame that goes to a swapchain, beside the same frame to a texture.
//!
//! Three textures stand in for a window's images, so this is the graph's share: no display acquires or presents.

use std::sync::Arc;

use anyhow::Result;
use frameloom::{Swapchain, TargetInfo};

use super::{Bench, Row, Target, shape::Shape};
use crate::{
    frames::{Setup, Stage, Tick},
    gpu,
    snapshot::{Object, Snapshot},
    timing::{Clock, Contender, Field},
};

struct Ring([wgpu::Texture; 3]);

impl Swapchain for Ring {
    fn info(&self) -> TargetInfo {
        let (size, format) = (self.0[0].size(), self.0[0].format());
        TargetInfo { size, format, usage: wgpu::TextureUsages::RENDER_ATTACHMENT, samples: 1 }
    }

    fn acquire(&mut self, _: &wgpu::Device) -> Result<Option<wgpu::Texture>, frameloom::Error> {
        Ok(Some(self.0[0].clone()))
    }

    fn present(&mut self, _: &wgpu::Queue) {
        self.0.rotate_left(1);
    }
}

struct Presenting(Stage, Ring);

impl Contender for Presenting {
    fn frame(&mut self, number: u32, _: Option<&Clock>) -> Result<()> {
        Ok(self.0.graph.render(&Tick::moving(number), &mut self.1).map(drop)?)
    }

    fn result(&mut self) -> Result<Snapshot> {
        let [.., presented] = &self.1.0;
        Snapshot::take(self.0.graph.device(), [("output", Object::Texture(presented.clone()))])
    }
}

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (device, [texture, swapchain], mut rows) = (&bench.device, ["to a texture", "to a swapchain"], Vec::new());
    let chain = |passes| anyhow::Ok((format!("a chain of {passes}"), Arc::new(Shape::Chain.frame(passes, 0)?)));
    for (name, spec) in [chain(1)?, chain(bench.or_quick(32, 4))?].into_iter().chain(bench.files.iter().cloned()) {
        for &executor in &bench.executors {
            let stage = || Stage::new(device, &spec, Setup::on(executor), bench.file_size());
            let presenting = stage()?;
            let image = gpu::flat(presenting.target.format(), presenting.size());
            let ring = Ring(std::array::from_fn(|_| device.create_texture(&image)));
            let mut field: Field =
                vec![(texture, Box::new(stage()?)), (swapchain, Box::new(Presenting(presenting, ring)))];
            let case = format!("{name} on {}, CPU", executor.contender());
            rows.push(bench.cpu(&mut field)?.row(&case, swapchain, &[texture], Target::None)?);
        }
    }
    Ok(rows)
}
