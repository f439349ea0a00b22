use wgpu::{AddressMode, CompareFunction, FilterMode, MipmapFilterMode};

/// Describes a sampler. The graph creates each one once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// What happens outside the texture, for u, v and w.
    pub address: [AddressMode; 3],
    /// The filter for magnifying.
    pub mag: FilterMode,
    /// The filter for minifying.
    pub min: FilterMode,
    /// The filter between mips.
    pub mip: MipmapFilterMode,
    /// The comparison of a `sampler_comparison`.
    pub compare: Option<CompareFunction>,
    /// The most samples of anisotropic filtering. Above 1, every filter must be linear.
    pub anisotropy: u16,
}

impl Sampler {
    /// No filtering, clamped to the edge.
    pub const NEAREST: Self = Self {
        address: [AddressMode::ClampToEdge; 3],
        mag: FilterMode::Nearest,
        min: FilterMode::Nearest,
        mip: MipmapFilterMode::Nearest,
        compare: None,
        anisotropy: 1,
    };

    /// Trilinear filtering, clamped to the edge.
    pub const LINEAR: Self =
        Self { mag: FilterMode::Linear, min: FilterMode::Linear, mip: MipmapFilterMode::Linear, ..Self::NEAREST };

    /// Repeats the texture.
    #[must_use]
    pub const fn repeat(self) -> Self {
        Self { address: [AddressMode::Repeat; 3], ..self }
    }

    /// Compares, as for a shadow map.
    #[must_use]
    pub const fn compare(self, compare: CompareFunction) -> Self {
        Self { compare: Some(compare), ..self }
    }

    pub(crate) fn filters(&self) -> bool {
        self.mag == FilterMode::Linear || self.min == FilterMode::Linear || self.mip == MipmapFilterMode::Linear
    }

    /// The same as wgpu describes it.
    pub(crate) fn descriptor(&self) -> wgpu::SamplerDescriptor<'static> {
        let [address_mode_u, address_mode_v, address_mode_w] = self.address;
        wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            address_mode_w,
            mag_filter: self.mag,
            min_filter: self.min,
            mipmap_filter: self.mip,
            compare: self.compare,
            anisotropy_clamp: self.anisotropy,
            ..Default::default()
        }
    }
}
