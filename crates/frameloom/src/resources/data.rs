//! The values that shaders can be given.

/// A value for a uniform or immediate data: any `bytemuck::NoUninit` type whose layout is WGSL's, or with the `encase`
/// feature any `encase::ShaderType` inside an `Encase`.
pub trait ShaderData {
    /// Calls `take` with the value as a shader reads it.
    fn with_bytes<R>(&self, take: impl FnOnce(&[u8]) -> R) -> R;
}

impl<T: bytemuck::NoUninit> ShaderData for T {
    #[inline]
    fn with_bytes<R>(&self, take: impl FnOnce(&[u8]) -> R) -> R {
        take(bytemuck::bytes_of(self))
    }
}

/// A value that [`encase`] lays out for the shader: `graph.uniform("camera", Encase(camera))`.
#[cfg(feature = "encase")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Encase<T>(pub T);

#[cfg(feature = "encase")]
impl<T: encase::ShaderType + encase::internal::WriteInto> ShaderData for Encase<T> {
    fn with_bytes<R>(&self, take: impl FnOnce(&[u8]) -> R) -> R {
        let mut bytes = smallvec::SmallVec::<[u8; 256]>::from_elem(0, self.0.size().get() as usize);
        // The layout is that of a uniform too, whose buffer type would panic where a shader reports an error.
        match encase::StorageBuffer::new(&mut bytes[..]).write(&self.0) {
            Ok(()) => take(&bytes),
            // No shader accepts so few bytes.
            Err(_) => take(&[]),
        }
    }
}

impl super::Resources {
    /// Where a uniform lies among all of them.
    #[inline]
    pub(crate) fn uniform_range(
        &self,
        id: crate::slots::Id,
        user: &str,
    ) -> Result<std::ops::Range<usize>, crate::Error> {
        match &self.entry(id, user)?.kind {
            super::Kind::Uniform(range) => Ok(range.clone()),
            _ => Err(crate::Error::internal("a uniform's id names something else")),
        }
    }
}
