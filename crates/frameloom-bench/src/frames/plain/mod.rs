//! A frame file as a plain wgpu loop: one pass for each, with every view and bind group built beforehand.
//!
//! It shares no logic with the library, so it also finds what the library gets wrong with every optimisation off.

mod clear;
mod commands;
mod render;

use std::collections::HashMap;

use anyhow::Result;

use self::commands::Builder;
use super::{Access, Lifetime, PassSpec, Resource, Spec, Tick, objects, raw::Program, state};
use crate::{
    by_hand::Parameters,
    gpu,
    snapshot::{Object, Pending, Snapshot},
    timing::{Clock, Contender, submit},
};

type Command = Box<dyn Fn(&mut wgpu::CommandEncoder)>;

/// What a person would write without a graph. It draws its cached resources anew in every frame.
pub struct Plain {
    device: wgpu::Device,
    queue: wgpu::Queue,
    spec: Spec,
    size: [u32; 2],
    parameters: Parameters,
    /// Each pass's parameters, with whether it stands still in place of the frame number.
    values: Vec<[u32; 4]>,
    programs: Vec<Option<Program>>,
    /// Each resource's object in even and in odd frames, which differ for a history.
    objects: [Vec<Object>; 2],
    /// By the frame's parity and its skips.
    commands: HashMap<(usize, u64), Vec<Command>>,
    frames: usize,
}

impl Plain {
    /// Creates every object of a frame that the library has accepted.
    pub fn new(device: &wgpu::Device, spec: &Spec, size: [u32; 2]) -> Result<Self> {
        let create = |resource: &Resource| -> Result<Object> {
            let object = objects::create(device, resource, size, 0)?;
            clear::to_first_contents(device, resource, &object);
            Ok(object)
        };
        let even = spec.resources.iter().map(create).collect::<Result<Vec<_>>>()?;
        let odd = spec.resources.iter().zip(&even).map(|(resource, even)| match resource.lifetime {
            Lifetime::History => create(resource),
            _ => Ok(even.clone()),
        });
        let odd = odd.collect::<Result<_>>()?;
        let value = |pass: &PassSpec| {
            let [width, height] = state::area(spec, pass, |access| mip_size(spec, access, size));
            [spec.is_still(pass).into(), pass.salt(), width, height]
        };
        let mut plain = Self {
            device: device.clone(),
            queue: frameloom_testing::queue_of(device),
            spec: spec.clone(),
            size,
            parameters: Parameters::new(device, spec.passes.len()),
            values: spec.passes.iter().map(value).collect(),
            programs: spec.passes.iter().map(|pass| Program::new(device, spec, pass)).collect(),
            objects: [even, odd],
            commands: HashMap::new(),
            frames: 0,
        };
        (0..2).try_for_each(|parity| plain.build(parity, 0))?;
        Ok(plain)
    }

    fn build(&mut self, parity: usize, skipped: u64) -> Result<()> {
        let [now, before] = [parity, 1 - parity].map(|side| self.objects[side].clone());
        let mut builder = Builder::new(&self.device, &self.spec, self.size, now, before);
        for (position, (pass, program)) in self.spec.passes.iter().zip(&self.programs).enumerate() {
            let runs = !Tick { skipped, ..Tick::default() }.skips(pass, position);
            let params = self.parameters.binding(position);
            gpu::checked(&self.device, || builder.add(pass, program.clone(), params, runs))??;
        }
        self.commands.insert((parity, skipped), builder.finish());
        Ok(())
    }

    /// Renders a frame.
    pub fn render(&mut self, tick: Tick, clock: Option<&Clock>) -> Result<()> {
        let key = (self.frames % 2, tick.skipped);
        if !self.commands.contains_key(&key) {
            self.build(key.0, key.1)?;
        }
        self.parameters.upload(&self.queue, |pass| {
            let [is_still, salt, width, height] = self.values.get(pass).copied().unwrap_or_default();
            [tick.number_for(pass, is_still == 1), salt, width, height]
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.commands[&key].iter().for_each(|command| command(&mut encoder));
        self.frames += 1;
        submit(&self.queue, [encoder.finish()], clock);
        Ok(())
    }

    /// Starts to read back what [`Stage::capture`](super::Stage::capture) does.
    pub fn capture(&self, kept: bool) -> Pending {
        let objects = &self.objects[(self.frames + 1) % 2];
        let shown = self.spec.outlasting(self.spec.passes.iter().filter(|_| kept));
        Pending::new(&self.device, shown.map(|index| (&*self.spec.resources[index].name, objects[index].clone())))
    }
}

impl Contender for Plain {
    fn frame(&mut self, number: u32, clock: Option<&Clock>) -> Result<()> {
        self.render(Tick::moving(number), clock)
    }

    fn result(&mut self) -> Result<Snapshot> {
        let output = self.spec.resources.iter().position(Resource::is_output);
        Snapshot::take(&self.device, output.map(|index| ("output", self.objects[0][index].clone())))
    }
}

fn mip_size(spec: &Spec, access: &Access, output: [u32; 2]) -> [u32; 2] {
    objects::size(spec.of(access), output).map(|side| (side >> access.mip.unwrap_or(0).min(31)).max(1))
}
