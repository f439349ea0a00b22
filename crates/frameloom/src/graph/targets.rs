//! Gives outputs their targets, and holds a swapchain's image for one frame.

use smallvec::SmallVec;

use crate::{Error, FrameData, Graph, Target, TextureHandle, device::Object, error::Failure, resources::Kind};

impl<D: FrameData> Graph<D> {
    /// Gives the outputs their targets, and says whether there is anything to draw on.
    pub(super) fn aim(&mut self, targets: &[(TextureHandle, Target)]) -> Result<bool, Error> {
        let (resources, scale) = (&mut self.resources, self.settings.render_scale);
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(Error::Setup(format!("the render scale is {scale}: make it a positive number")));
        }
        resources.render_scale = scale;
        let mut aimed = SmallVec::<[_; 2]>::new();
        for (handle, target) in targets {
            let (info, entry) =
                (target.info(), resources.entries.get_mut(handle.id).ok_or_else(|| Error::stale("render_to"))?);
            let (name, Kind::Output(output)) = (&entry.name, &mut entry.kind) else {
                return Err(Error::Setup(format!(
                    "{:?} is given a target and is no output: see `add_output`",
                    entry.name
                )));
            };
            if info.format.remove_srgb_suffix() != output.format.remove_srgb_suffix() {
                let (wanted, given) = (output.format, info.format);
                return Err(Error::Setup(format!(
                    "{name:?} is {wanted:?} and its target {given:?}: call `set_output_format`"
                )));
            }
            if info.size.width == 0 || info.size.height == 0 {
                continue;
            }
            let surface = matches!(target, Target::Swapchain(_));
            resources.stale |= (output.info, output.surface, output.present) != (Some(info), surface, true);
            (output.info, output.surface, output.present) = (Some(info), surface, true);
            let texture = match target {
                Target::Texture(texture) => Some(*texture),
                Target::Swapchain(_) | Target::Region(_) => None,
            };
            if output.texture.as_ref().and_then(Object::texture) != texture {
                (output.texture, resources.rebound) = (texture.cloned().map(Object::Texture), true);
            }
            if handle.id == resources.output {
                resources.output_size = [info.size.width, info.size.height];
            }
            aimed.push(handle.id);
            if !self.aimed.contains(&handle.id) {
                self.aimed.push(handle.id);
            }
        }
        for id in self.aimed.iter().filter(|id| !aimed.contains(id)) {
            if let Some(Kind::Output(output)) = resources.entries.get_mut(*id).map(|entry| &mut entry.kind) {
                (output.present, output.texture, resources.stale) = (false, None, true);
            }
        }
        self.aimed = aimed;
        Ok(targets.is_empty() || !self.aimed.is_empty())
    }

    /// Says whether every swapchain that the program touches gave an image.
    pub(super) fn acquire(&mut self, targets: &mut [(TextureHandle, Target)]) -> Result<bool, Failure> {
        for (handle, target) in targets {
            if let (Target::Swapchain(swapchain), true) = (target, self.touches(*handle)) {
                let Some(texture) = swapchain.acquire(&self.gpu.device)? else { return Ok(false) };
                if let Some(Kind::Output(output)) =
                    self.resources.entries.get_mut(handle.id).map(|entry| &mut entry.kind)
                {
                    output.texture = Some(Object::Texture(texture));
                }
            }
        }
        self.bind()?;
        Ok(true)
    }

    /// Whether the current program uses an output's target.
    pub(super) fn touches(&self, output: TextureHandle) -> bool {
        let bound = self.programs.current().and_then(|current| current.bound.as_ref());
        bound.is_some_and(|bound| bound.has_surface(output.id))
    }

    pub(super) fn release_surfaces(&mut self) {
        let Some((current, _)) = self.programs.current_mut() else { return };
        if let (Some(bound), Some(_)) = (&mut current.bound, current.program.first_surface_step) {
            bound.release_surfaces();
        }
        for &id in &self.aimed {
            if let Some(Kind::Output(output)) = self.resources.entries.get_mut(id).map(|entry| &mut entry.kind) {
                output.texture.take_if(|_| output.surface);
            }
        }
    }
}
