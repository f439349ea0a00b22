//! The buffers that a draw takes its instance, its indices and its counts from, and a dispatch its size.

use super::{Access, Kind, PassSpec, Role, Spec, state};

/// The attribute of the one instance.
pub(super) const ATTRIBUTES: [wgpu::VertexAttribute; 1] = wgpu::vertex_attr_array![0 => Uint32];

/// What stands in for an indirect mesh draw in plain wgpu: the instance has the dispatch's size and the number of draws.
pub(super) const GROUPS_ATTRIBUTES: [wgpu::VertexAttribute; 1] = wgpu::vertex_attr_array![0 => Uint32x4];

/// Whether a mesh draw takes its workgroups from a buffer.
pub(super) fn is_indirect_mesh(spec: &Spec, pass: &PassSpec) -> bool {
    pass.mesh && Geometry::of(spec, pass, |_| ()).counts.is_some()
}

/// The words of a buffer of arguments, as WGSL: counts that suit either kind of indirect draw, two triangles, a
/// dispatch's size and a number of draws. Any of them may stay zero. The hash `h` is one invocation's, and decides how much is done.
pub(super) const ARGUMENTS: &str =
    "array(3u + 3u * (h & 1u), 1u, 0u, 0u, 0u, 0u, 3u, 4u, 5u, 0u, 1u, 2u, h % 4u, 1u, 1u, h & 1u)[i % 16u]";

/// Where the indices start among those words.
pub(super) const INDICES_OFFSET: u64 = 24;

/// Where the size of a dispatch or a mesh draw starts.
pub(super) const GROUPS_OFFSET: u64 = 48;

/// Where the number of draws is.
pub(super) const COUNT_OFFSET: u64 = 60;

#[derive(Clone, Copy)]
pub(super) struct Geometry<B> {
    pub instance: Option<B>,
    pub indices: Option<B>,
    pub counts: Option<B>,
    /// How many vertices a draw without counts has.
    pub vertices: u32,
    /// Whether the counts hold the number of draws too.
    pub counted: bool,
    /// Whether the counts are of a mesh draw's workgroups.
    pub mesh: bool,
}

impl<B> Geometry<B> {
    /// Six vertices and no buffer.
    pub const PLAIN: Self =
        Self { instance: None, indices: None, counts: None, vertices: 6, counted: false, mesh: false };

    /// A draw that must cover its target takes neither indices nor counts.
    pub fn of(spec: &Spec, pass: &PassSpec, buffer: impl Fn(&Access) -> B) -> Self {
        let free = pass.kind == Kind::Draw && !state::covers(pass);
        let find = |role| {
            let is_usable =
                |access: &Access| matches!(role, Role::Vertex | Role::Groups) || (free && spec.of(access).arguments);
            pass.accesses.iter().find(|access| access.role == role && is_usable(access)).map(&buffer)
        };
        Self {
            instance: find(Role::Vertex),
            indices: find(Role::Index),
            counts: find(Role::Indirect).or_else(|| find(Role::Groups)),
            vertices: 6,
            counted: pass.counted,
            mesh: pass.mesh,
        }
    }

    pub fn as_ref(&self) -> Geometry<&B> {
        let Self { instance, indices, counts, vertices, counted, mesh } = self;
        Geometry {
            instance: instance.as_ref(),
            indices: indices.as_ref(),
            counts: counts.as_ref(),
            vertices: *vertices,
            counted: *counted,
            mesh: *mesh,
        }
    }

    pub fn try_map<T, E>(self, convert: impl Fn(B) -> Result<T, E>) -> Result<Geometry<T>, E> {
        let one = |buffer: Option<B>| buffer.map(&convert).transpose();
        Ok(Geometry {
            instance: one(self.instance)?,
            indices: one(self.indices)?,
            counts: one(self.counts)?,
            vertices: self.vertices,
            counted: self.counted,
            mesh: self.mesh,
        })
    }
}
