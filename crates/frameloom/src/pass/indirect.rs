//! A [`Recorder`]'s commands whose amount of work the GPU decides: indirect draws and mesh shaders.

use super::{BufferSource, Recorder};

/// What a draw makes its primitives from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DrawKind {
    Vertices,
    Indices,
    Mesh,
}

impl DrawKind {
    /// The size of one draw's indirect arguments.
    pub fn argument_bytes(self) -> u32 {
        let bytes = match self {
            Self::Vertices => size_of::<wgpu::util::DrawIndirectArgs>(),
            Self::Indices => size_of::<wgpu::util::DrawIndexedIndirectArgs>(),
            Self::Mesh => size_of::<wgpu::util::DispatchIndirectArgs>(),
        };
        bytes as u32
    }
}

/// Draws whose arguments lie in a buffer. `B` names a buffer, and comes with an offset.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct IndirectDraws<B> {
    pub kind: DrawKind,
    pub arguments: (B, u64),
    /// With a count buffer, the most.
    pub count: u32,
    pub count_buffer: Option<(B, u64)>,
}

/// Defines the two indirect forms of a kind of draw.
macro_rules! indirect_draws {
    ($kind:ident, $arguments:literal, $fixed:ident, $counted:ident) => {
        #[doc = concat!("Makes `count` draws, whose `wgpu::util::", $arguments, "` follow each other from `offset` on.")]
        #[inline]
        pub fn $fixed<'b>(&mut self, buffer: impl Into<BufferSource<'b>>, offset: u64, count: u32) {
            let (kind, arguments) = (DrawKind::$kind, (buffer.into(), offset));
            self.commands.draw_indirect(IndirectDraws { kind, arguments, count, count_buffer: None });
        }

        #[doc = concat!("Like [`", stringify!($fixed), "`](Self::", stringify!($fixed), "), for as many draws as the")]
        /// `u32` at `count_offset` of `count_buffer` says, and `max_count` at most. The node declares a buffer of the
        /// graph with [`indirect_count`](crate::Draw::indirect_count). Needs `Features::MULTI_DRAW_INDIRECT_COUNT`.
        pub fn $counted<'b>(
            &mut self,
            buffer: impl Into<BufferSource<'b>>,
            offset: u64,
            count_buffer: impl Into<BufferSource<'b>>,
            count_offset: u64,
            max_count: u32,
        ) {
            let (arguments, count_buffer) = ((buffer.into(), offset), Some((count_buffer.into(), count_offset)));
            self.commands.draw_indirect(IndirectDraws {
                kind: DrawKind::$kind,
                arguments,
                count: max_count,
                count_buffer,
            });
        }
    };
}

impl Recorder<'_> {
    indirect_draws!(Vertices, "DrawIndirectArgs", draw_indirect, draw_indirect_count);
    indirect_draws!(Indices, "DrawIndexedIndirectArgs", draw_indexed_indirect, draw_indexed_indirect_count);
    indirect_draws!(Mesh, "DispatchIndirectArgs", draw_mesh_tasks_indirect, draw_mesh_tasks_indirect_count);

    /// Runs this many workgroups of the pipeline's task shader, or of its mesh shader if it has none.
    #[inline]
    pub fn draw_mesh_tasks(&mut self, x: u32, y: u32, z: u32) {
        self.commands.draw_mesh_tasks([x, y, z]);
    }
}
