//! A frame's command buffers, and their way to the queue.

use smallvec::SmallVec;
use wgpu::WasmNotSendSync;

use crate::{
    Error,
    device::{Gpu, catch},
};

/// Commands that an executor puts on wgpu's queue itself. One of wgpu's command buffers follows, which holds all that
/// they use.
pub(crate) trait NativeCommands: WasmNotSendSync {
    fn submit(&self) -> Result<(), Error>;
    /// Waits until they have run, because what should have held their objects was not submitted.
    fn wait(&self);
}

#[derive(Default)]
pub(crate) struct CommandBuffers {
    pub wgpu: SmallVec<[wgpu::CommandBuffer; 4]>,
    /// Each with how many of wgpu's come before it. `None` where somebody else than the graph may submit.
    native: Option<Vec<(usize, Box<dyn NativeCommands>)>>,
}

impl CommandBuffers {
    /// `takes_native` promises that they go to the queue through [`submit`](Self::submit), if at all.
    pub fn new(takes_native: bool) -> Self {
        Self { wgpu: SmallVec::new(), native: takes_native.then(Vec::new) }
    }

    pub fn takes_native(&self) -> bool {
        self.native.is_some()
    }

    /// Whether a failure to submit may come after some of the frame has run.
    pub fn needs_several_submits(&self) -> bool {
        self.native.as_ref().is_some_and(|native| !native.is_empty())
    }

    pub(super) fn push_native(&mut self, commands: Box<dyn NativeCommands>) {
        self.native.get_or_insert_default().push((self.wgpu.len(), commands));
    }

    pub fn submit(self, gpu: &Gpu) -> Result<(), Error> {
        let (mut buffers, native) = (self.wgpu.into_iter(), self.native.unwrap_or_default());
        let mut submit = |count| catch(&gpu.device, || gpu.queue.submit(buffers.by_ref().take(count))).map(drop);
        let (mut submitted, mut running) = (0, None);
        let outcome = native.iter().try_for_each(|(position, commands)| {
            submit(position - std::mem::replace(&mut submitted, *position))?;
            running.insert(commands).submit()
        });
        outcome.and_then(|()| submit(usize::MAX)).inspect_err(|_| running.iter().for_each(|commands| commands.wait()))
    }
}
