use wgpu::{AddressMode, CompareFunction, FilterMode, MipmapFilterMode, SamplerBorderColor};

/// Describes a sampler. The graph creates each one once.
///
/// A `&wgpu::SamplerDescriptor` converts into it.
#[derive(Clone, Copy, Debug)]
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
    /// The lowest and the highest level of detail.
    pub lod: [f32; 2],
    /// What `AddressMode::ClampToBorder` gives.
    pub border: Option<SamplerBorderColor>,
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
        lod: [0.0, 32.0],
        border: None,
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

    /// Gives this colour outside the texture. Needs `Features::ADDRESS_MODE_CLAMP_TO_BORDER`.
    #[must_use]
    pub const fn border(self, color: SamplerBorderColor) -> Self {
        Self { address: [AddressMode::ClampToBorder; 3], border: Some(color), ..self }
    }

    /// Keeps the level of detail between these two.
    #[must_use]
    pub const fn lod(self, lowest: f32, highest: f32) -> Self {
        Self { lod: [lowest, highest], ..self }
    }

    /// All its fields, in a form that can be compared and hashed.
    fn key(&self) -> impl Eq + std::hash::Hash + use<> {
        let Self { address, mag, min, mip, compare, anisotropy, lod, border } = *self;
        (address, mag, min, mip, compare, anisotropy, lod.map(f32::to_bits), border)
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
            lod_min_clamp: self.lod[0],
            lod_max_clamp: self.lod[1],
            border_color: self.border,
            label: None,
        }
    }
}

impl From<&wgpu::SamplerDescriptor<'_>> for Sampler {
    fn from(descriptor: &wgpu::SamplerDescriptor) -> Self {
        Self {
            address: [descriptor.address_mode_u, descriptor.address_mode_v, descriptor.address_mode_w],
            mag: descriptor.mag_filter,
            min: descriptor.min_filter,
            mip: descriptor.mipmap_filter,
            compare: descriptor.compare,
            anisotropy: descriptor.anisotropy_clamp,
            lod: [descriptor.lod_min_clamp, descriptor.lod_max_clamp],
            border: descriptor.border_color,
        }
    }
}

impl PartialEq for Sampler {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Sampler {}

impl std::hash::Hash for Sampler {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
