//! Outputs, and the targets that they have in one frame.

use super::{Kind, Resources, Stamps};
use crate::{Error, Target, TargetInfo, device::Object, slots::Id};

pub(crate) struct Output {
    pub format: wgpu::TextureFormat,
    /// The last target, once there has been one.
    pub info: Option<TargetInfo>,
    pub surface: bool,
    /// Whether this frame has a target for it.
    pub present: bool,
    pub texture: Option<Object>,
    /// The texture that it had before it was left without a target, until that is evicted.
    pub resting_texture: Option<Object>,
    /// The configuration whose frame its target last got.
    pub shown: Option<u64>,
    /// The identity of the last swapchain.
    pub swapchain: u64,
}

impl Output {
    pub fn new(format: wgpu::TextureFormat) -> Self {
        let (info, texture, resting_texture, shown) = Default::default();
        Self { format, info, surface: false, present: false, texture, resting_texture, shown, swapchain: 0 }
    }
}

impl Resources {
    pub(crate) fn is_output(&self, id: Id) -> bool {
        self.entries.get(id).is_some_and(|entry| matches!(entry.kind, Kind::Output(_)))
    }

    pub(crate) fn output_mut(&mut self, id: Id) -> Option<&mut Output> {
        match &mut self.entries.get_mut(id)?.kind {
            Kind::Output(output) => Some(output),
            _ => None,
        }
    }

    /// Gives an output its target for this frame, unless that is empty. Says whether it did.
    pub(crate) fn set_target(&mut self, id: Id, target: &Target) -> Result<bool, Error> {
        let (info, now) = (target.info(), self.now());
        let entry = self.entries.get_mut(id).ok_or_else(|| Error::stale("render_to"))?;
        let (name, Kind::Output(output)) = (&entry.name, &mut entry.kind) else {
            return Err(Error::Setup(format!("{:?} is given a target and is no output: see `add_output`", entry.name)));
        };
        if info.format.remove_srgb_suffix() != output.format.remove_srgb_suffix() {
            let (wanted, given) = (output.format, info.format);
            return Err(Error::Setup(format!(
                "{name:?} is {wanted:?} and its target {given:?}: call `set_output_format`"
            )));
        }
        if info.size.width == 0 || info.size.height == 0 {
            output.shown = None;
            return Ok(false);
        }
        if let Target::Swapchain(swapchain) = target
            && output.swapchain != swapchain.identity()
        {
            (output.swapchain, output.shown) = (swapchain.identity(), None);
        }
        let texture = match target {
            Target::Texture(texture) => Some(*texture),
            Target::Swapchain(_) | Target::Region(_) => None,
        };
        let resting = output.resting_texture.take();
        if output.texture.as_ref().and_then(Object::texture) != texture {
            output.texture = texture.cloned().map(Object::Texture);
            self.changes.import_swapped();
            if texture.is_none() || resting != output.texture {
                (output.shown, entry.changed) = (None, Stamps::all(now));
            }
        }
        if output.shown.is_none() {
            entry.contents.written = [None; 2];
        }
        if (output.info, output.surface, output.present) != (Some(info), texture.is_none(), true) {
            (output.info, output.surface, output.present) = (Some(info), texture.is_none(), true);
            if id == self.output {
                self.output_size = [info.size.width, info.size.height];
            }
            self.sizes_changed();
        }
        Ok(true)
    }

    /// Leaves an output without a target in this frame.
    pub(crate) fn remove_target(&mut self, id: Id) {
        if let Some(output) = self.output_mut(id) {
            (output.present, output.resting_texture) = (false, output.texture.take());
            self.changes.configuration_changed();
        }
    }

    /// Whether a resource is an output that has no target, while another has one.
    pub(crate) fn is_absent_output(&self, id: Id) -> bool {
        let is_absent = |kind: &Kind| matches!(kind, Kind::Output(Output { present: false, .. }));
        self.has_targets && self.entries.get(id).is_some_and(|entry| is_absent(&entry.kind))
    }

    pub(crate) fn set_output_format(&mut self, id: Id, format: wgpu::TextureFormat) {
        match self.output_mut(id) {
            Some(_) => self.replace(id, Kind::Output(Output::new(format)), "set_output_format"),
            None => self.note(Error::stale("set_output_format")),
        }
    }
}
