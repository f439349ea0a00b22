//! Passes of one node with code, which need no type of their own.

use std::sync::Arc;

use wgpu::WasmNotSendSync;

use crate::{Draw, FnPass, Frame, FrameData, Graph, PassHandle, PassResult, Raw, Recorder};

macro_rules! add_single {
    ($(#[$doc:meta])* $method:ident => $declare:ident($node:ty, $recorder:ty)) => {
        $(#[$doc])*
        pub fn $method(
            &mut self,
            node: $node,
            execute: impl Fn(&mut $recorder, &Frame<D::Data<'_>>) -> PassResult + WasmNotSendSync + 'static,
        ) -> PassHandle<FnPass<D>> {
            let (name, execute) = (node.name().to_owned(), Arc::new(execute));
            self.add_fn(&name, move |declare| {
                let execute = execute.clone();
                declare.$declare(node.clone(), move |_, recorder, frame| execute(recorder, frame));
                Ok(())
            })
        }
    };
}

/// Shorthands for a pass with one node and no state. For more, implement [`Pass`](crate::Pass).
impl<D: FrameData> Graph<D> {
    add_single! {
        /// Adds a pass that draws geometry, after all the others.
        ///
        /// ```
        /// # use frameloom::*;
        /// # let gpu = frameloom_testing::Gpu::new();
        /// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
        /// let shader = Shader::new("triangle", "
        ///     @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        ///         return vec4f(f32(i) - 1.0, f32(i & 1u) * 2.0 - 1.0, 0.0, 1.0);
        ///     }
        ///     @fragment fn shade() -> @location(0) vec4f { return vec4f(1.0); }");
        /// let node = Draw::new("triangle").color(graph.output().clear()).pipeline(Pipeline::new(shader));
        /// graph.add_draw(node, |recorder, _frame| {
        ///     recorder.draw(0..3, 0..1);
        ///     Ok(())
        /// });
        /// # let target = graph.create_target([4, 4])?;
        /// # graph.render(&(), &target)?;
        /// # assert_eq!(gpu.read_pixels(&target)[14], [1.0; 4]);
        /// # Ok::<(), Error>(())
        /// ```
        add_draw => draw(Draw, Recorder)
    }

    add_single! {
        /// Adds your own code in a render pass, after all the others. See [`Declare::raw_render`](crate::Declare::raw_render).
        add_raw_render => raw_render(Raw, wgpu::RenderPass<'static>)
    }

    add_single! {
        /// Adds your own code in a compute pass, after all the others.
        add_raw_compute => raw_compute(Raw, wgpu::ComputePass<'static>)
    }

    add_single! {
        /// Adds your own code on the frame's encoder, after all the others.
        add_raw_encoder => raw_encoder(Raw, wgpu::CommandEncoder)
    }
}
