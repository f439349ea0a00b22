//! Switches between the executors.

use crate::{Error, FrameData, Graph};

impl<D: FrameData> Graph<D> {
    /// Records described nodes straight into Vulkan from the next frame on, with subpasses and heaps. Raw nodes still
    /// run through wgpu, in the same submit, and the [report](Self::report) says which steps do and why.
    ///
    /// Returns `false` if the device is not a Vulkan 1.1 device: the graph then runs as before. The choice outlasts
    /// [`replace_device`](Self::replace_device).
    ///
    /// # Safety
    ///
    /// wgpu cannot check what it does not record. Until [`disable_vulkan`](Self::disable_vulkan):
    ///
    /// - A raw node does not destroy a graph texture, and does not use one, or a view or bind group of one, outside
    ///   its own commands. Textures share memory, and it is theirs only while the plan says so.
    /// - No import, target or static asset is destroyed while a frame is being recorded.
    /// - The arguments of indirect draws and dispatches have been written and are within the device's limits and the
    ///   bound buffers, and so are the values in index buffers.
    ///
    /// All else that wgpu would refuse is still an error.
    #[allow(unsafe_code)]
    pub unsafe fn enable_vulkan(&mut self) -> bool {
        self.want_vulkan(true);
        self.uses_vulkan()
    }

    /// Records everything through wgpu again, from the next frame on. Kept contents stay.
    pub fn disable_vulkan(&mut self) {
        self.want_vulkan(false);
    }

    /// Whether the Vulkan executor is on.
    pub fn uses_vulkan(&self) -> bool {
        #[cfg(vulkan)]
        return self.gpu.vulkan.is_some();
        #[cfg(not(vulkan))]
        false
    }

    /// Gives the Vulkan executor a pipeline cache that starts from `data`, since it cannot reach
    /// [wgpu's](crate::Settings::pipeline_cache). Call it after [`enable_vulkan`](Self::enable_vulkan), and again on a new
    /// device. Without that executor it does nothing.
    ///
    /// # Safety
    ///
    /// `data` is empty, or whole and unchanged from [`save_vulkan_pipelines`](Self::save_vulkan_pipelines). That of another
    /// device or driver is ignored.
    #[allow(unsafe_code)]
    #[cfg_attr(not(vulkan), allow(unused_variables))]
    pub unsafe fn load_vulkan_pipelines(&mut self, data: &[u8]) -> Result<(), Error> {
        #[cfg(vulkan)]
        if let Some(vulkan) = &mut self.gpu.vulkan {
            // SAFETY: the caller keeps the same contract.
            unsafe { vulkan.load_pipelines(data) }?;
        }
        Ok(())
    }

    /// The contents of the cache that [`load_vulkan_pipelines`](Self::load_vulkan_pipelines) began, for the next run.
    pub fn save_vulkan_pipelines(&self) -> Option<Vec<u8>> {
        #[cfg(vulkan)]
        return self.gpu.vulkan.as_ref()?.save_pipelines();
        #[cfg(not(vulkan))]
        None
    }

    pub(super) fn want_vulkan(&mut self, wanted: bool) {
        let before = self.uses_vulkan();
        self.wants_vulkan = wanted;
        #[cfg(vulkan)]
        if wanted != before {
            self.gpu.vulkan = wanted.then(|| crate::exec::vulkan::Vulkan::new(&self.gpu.device)).flatten();
        }
        if self.uses_vulkan() != before {
            self.programs.clear();
            self.gpu.forget_bindings_before(u64::MAX);
            self.resources.stale = true;
        }
    }
}
