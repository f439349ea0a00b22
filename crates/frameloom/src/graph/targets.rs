//! Gives outputs their targets, and holds a swapchain's image for one frame.

use smallvec::SmallVec;

use crate::{Error, FrameData, Graph, Target, TextureHandle, device::Object, error::Failure};

impl<D: FrameData> Graph<D> {
    /// Gives the outputs their targets, and says whether there is anything to draw on.
    pub(super) fn assign_targets(&mut self, targets: &[(TextureHandle, Target)]) -> Result<bool, Error> {
        let scale = self.settings.render_scale;
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(Error::Setup(format!("the render scale is {scale}: make it a positive number")));
        }
        self.resources.set_render_scale(scale);
        let mut targeted = SmallVec::<[_; 2]>::new();
        for (position, (handle, target)) in targets.iter().enumerate() {
            if targets[..position].iter().any(|(earlier, _)| earlier.id == handle.id) {
                let name = self.resources.name(*handle).unwrap_or_default();
                return Err(Error::Setup(format!(
                    "{name:?} is given two targets: draw to a second one from `add_output`"
                )));
            }
            if self.resources.set_target(handle.id, target)? {
                targeted.push(handle.id);
                // The next frame must take it back even if a later target is refused.
                if !self.targeted.contains(&handle.id) {
                    self.targeted.push(handle.id);
                }
            }
        }
        for &id in self.targeted.iter().filter(|id| !targeted.contains(id)) {
            self.resources.remove_target(id);
        }
        self.resources.has_targets = !targeted.is_empty();
        self.targeted = targeted;
        Ok(targets.is_empty() || self.resources.has_targets)
    }

    /// Says whether every swapchain that the program touches gave an image.
    pub(super) fn acquire(&mut self, targets: &mut [(TextureHandle, Target)]) -> Result<bool, Failure> {
        for (handle, target) in targets {
            if let (Target::Swapchain(swapchain), true) = (target, self.touches(*handle)) {
                let Some(texture) = swapchain.acquire(&self.gpu.device)? else { return Ok(false) };
                if let Some(output) = self.resources.output_mut(handle.id) {
                    (output.texture, output.swapchain) = (Some(Object::Texture(texture)), swapchain.identity());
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
        if let Some((current, _)) = self.programs.current_mut()
            && let (Some(bound), Some(_)) = (&mut current.bound, current.program.first_surface_step)
        {
            bound.release_surfaces();
        }
        for &id in &self.targeted {
            if let Some(output) = self.resources.output_mut(id) {
                output.texture.take_if(|_| output.surface);
            }
        }
    }
}
