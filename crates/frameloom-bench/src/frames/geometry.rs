//! The buffers that a draw takes its instance, its indices and its counts from.

use super::{Access, Kind, PassSpec, Role, Spec, state};

/// The attribute of the one instance.
pub(super) const ATTRIBUTES: [wgpu::VertexAttribute; 1] = wgpu::vertex_attr_array![0 => Uint32];

/// The words of a buffer of arguments, as WGSL: counts that suit either kind of indirect draw, then two triangles.
/// Any of them may stay zero. The hash `h` is one invocation's, and decides how many triangles are drawn.
pub(super) const ARGUMENTS: &str = "array(3u + 3u * (h & 1u), 1u, 0u, 0u, 0u, 0u, 3u, 4u, 5u, 0u, 1u, 2u)[i % 12u]";

/// Where the indices start among those words.
pub(super) const INDICES_OFFSET: u64 = 24;

#[derive(Clone, Copy)]
pub(super) struct Geometry<B> {
    pub instance: Option<B>,
    pub indices: Option<B>,
    pub counts: Option<B>,
}

impl<B> Geometry<B> {
    /// Six vertices and no buffer.
    pub const PLAIN: Self = Self { instance: None, indices: None, counts: None };

    /// A draw that must cover its target takes neither indices nor counts.
    pub fn of(spec: &Spec, pass: &PassSpec, buffer: impl Fn(&Access) -> B) -> Self {
        let free = pass.kind == Kind::Draw && !state::covers(pass);
        let find = |role| {
            let is_usable = |access: &Access| role == Role::Vertex || (free && spec.of(access).arguments);
            pass.accesses.iter().find(|access| access.role == role && is_usable(access)).map(&buffer)
        };
        Self { instance: find(Role::Vertex), indices: find(Role::Index), counts: find(Role::Indirect) }
    }

    pub fn try_map<T, E>(self, convert: impl Fn(B) -> Result<T, E>) -> Result<Geometry<T>, E> {
        let one = |buffer: Option<B>| buffer.map(&convert).transpose();
        Ok(Geometry { instance: one(self.instance)?, indices: one(self.indices)?, counts: one(self.counts)? })
    }
}
