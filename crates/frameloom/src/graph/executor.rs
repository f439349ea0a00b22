//! Switches between the executors.

use crate::{FrameData, Graph};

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
