//! Chooses the executor. No other file outside an executor's folder names it.

#[cfg(vulkan)]
use crate::exec::vulkan::VulkanExecutor;
use crate::{
    FrameData, Graph,
    exec::{Executor, WgpuExecutor},
};

/// Gives `None` for a device that the executor cannot run on.
pub(super) type Constructor = fn(&wgpu::Device) -> Option<Box<dyn Executor>>;

impl<D: FrameData> Graph<D> {
    /// Starts afresh with an executor, or with wgpu's if that one cannot run on the device. Kept contents stay.
    pub(super) fn choose_executor(&mut self, wanted: Constructor) {
        self.wanted_executor = wanted;
        self.executor = wanted(&self.gpu.device).unwrap_or_else(|| Box::new(WgpuExecutor));
        self.programs.clear();
        self.forget_compiles();
        self.gpu.forget_bindings();
        self.resources.changes.configuration_changed();
    }
}

#[cfg(feature = "vulkan")]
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
    /// - A raw node does not use a graph texture, or a view or bind group of one, outside its own commands. Textures
    ///   share memory, and it is theirs only while the plan says so.
    /// - While a frame is being recorded, no import, target or static asset is destroyed, and a draw node's code destroys
    ///   no buffer of the graph.
    /// - The command buffers of a [recorded](Self::record) frame go into one submit, all of them, in order and with
    ///   nothing in between.
    /// - The arguments of indirect draws and dispatches have been written and are within the device's limits and the
    ///   bound buffers, and so are the values in index buffers. Without `Features::INDIRECT_FIRST_INSTANCE`, each
    ///   `first_instance` among them is 0.
    /// - The frame reads no import, target or static asset that a pass of yours has ended with `StoreOp::Discard` and
    ///   that nothing has written since. wgpu would give zeros there, and native steps find undefined contents.
    /// - On wgpu 30: all objects come from the device's own `Instance`, a raw encoder node discards no kept texture
    ///   and none that is read on the tile, and nothing that the frame uses is destroyed or mapped at its submit.
    ///
    /// All else that wgpu would refuse is still an error.
    #[allow(unsafe_code)]
    pub unsafe fn enable_vulkan(&mut self) -> bool {
        #[cfg(vulkan)]
        if !self.uses_vulkan() {
            self.choose_executor(VulkanExecutor::create);
        }
        self.uses_vulkan()
    }

    /// Lets the Vulkan executor submit on wgpu's queue itself. It can then [replay](crate::Optimization::Replay) a long
    /// run of native steps whole, render passes included, where the frame comes from [`render`](Self::render) on one
    /// thread. Call it after [`enable_vulkan`](Self::enable_vulkan), and again on a new device. Without that executor it
    /// does nothing.
    ///
    /// Such a frame takes several submits. If wgpu refuses a later one, the earlier ones have run.
    ///
    /// # Safety
    ///
    /// Until [`disable_vulkan`](Self::disable_vulkan), no other thread uses the queue or a surface of its device, maps a
    /// buffer or destroys a texture or buffer while this graph renders. wgpu's lock on the queue is out of reach.
    #[allow(unsafe_code)]
    pub unsafe fn enable_vulkan_submits(&mut self) {
        #[cfg(vulkan)]
        if let Some(vulkan) = self.vulkan() {
            // SAFETY: the caller keeps the same contract.
            unsafe { vulkan.use_queue(&self.gpu.queue) };
        }
    }

    /// Records everything through wgpu again, from the next frame on. Kept contents stay.
    pub fn disable_vulkan(&mut self) {
        self.wanted_executor = |_| None;
        if self.uses_vulkan() {
            self.choose_executor(self.wanted_executor);
        }
    }

    /// Whether the Vulkan executor is on.
    pub fn uses_vulkan(&self) -> bool {
        #[cfg(vulkan)]
        return self.vulkan().is_some();
        #[cfg(not(vulkan))]
        false
    }

    /// How many steps the Vulkan executor has [replayed](crate::Optimization::Replay) since it was enabled.
    pub fn replayed_steps(&self) -> u64 {
        #[cfg(vulkan)]
        return self.vulkan().map_or(0, VulkanExecutor::replayed_steps);
        #[cfg(not(vulkan))]
        0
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
    pub unsafe fn load_vulkan_pipelines(&mut self, data: &[u8]) -> Result<(), crate::Error> {
        #[cfg(vulkan)]
        if let Some(vulkan) = self.vulkan() {
            // SAFETY: the caller keeps the same contract.
            unsafe { vulkan.load_pipelines(data) }?;
        }
        Ok(())
    }

    /// The contents of the cache that [`load_vulkan_pipelines`](Self::load_vulkan_pipelines) began, for the next run.
    pub fn save_vulkan_pipelines(&self) -> Option<Vec<u8>> {
        #[cfg(vulkan)]
        return self.vulkan()?.save_pipelines();
        #[cfg(not(vulkan))]
        None
    }

    #[cfg(vulkan)]
    fn vulkan(&self) -> Option<&VulkanExecutor> {
        (&*self.executor as &dyn std::any::Any).downcast_ref()
    }
}
