//! The states that a report tells apart. Each prints, serialises and compares as the word beside it.

use std::fmt;

macro_rules! states {
    ($($(#[$doc:meta])+ $name:ident { $($(#[$variant_doc:meta])+ $variant:ident = $word:literal,)+ })+) => {$(
        $(#[$doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])+ $variant,)+
        }

        impl $name {
            /// Its word in the report's text and JSON.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, word: &&str) -> bool {
                self.as_str() == *word
            }
        }

        #[cfg(feature = "json")]
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }
    )+};
}

states! {
    /// What a step is.
    StepType {
        /// A render pass.
        Render = "render",
        /// A compute pass.
        Compute = "compute",
        /// Copies and clears.
        Copy = "copy",
        /// A raw encoder node.
        Raw = "raw",
    }

    /// Which executor records a step.
    ExecutorType {
        /// The one that records the native API.
        Native = "native",
        /// The one that records through wgpu.
        Wgpu = "wgpu",
    }

    /// How an attachment begins.
    LoadAction {
        /// With a clear value.
        Clear = "clear",
        /// With what memory holds.
        Load = "load",
        /// With anything, since every pixel is written.
        DontCare = "dont_care",
    }

    /// How an attachment ends.
    StoreAction {
        /// It is written to memory.
        Store = "store",
        /// It is dropped.
        Discard = "discard",
        /// It is unchanged.
        ReadOnly = "read_only",
    }

    /// What kind of work a node is.
    NodeType {
        /// A fragment shader over its whole target.
        Pixel = "pixel",
        /// Geometry with described pipelines.
        Draw = "draw",
        /// A described compute dispatch.
        Dispatch = "dispatch",
        /// A described copy or clear.
        Copy = "copy",
        /// User code in a render pass.
        RawRender = "raw render",
        /// User code in a compute pass.
        RawCompute = "raw compute",
        /// User code on an encoder.
        RawEncoder = "raw encoder",
    }

    /// How long a resource's contents live.
    LifetimeType {
        /// Within one frame.
        Transient = "transient",
        /// Until the end of the next frame.
        History = "history",
        /// Across frames.
        Persistent = "persistent",
        /// Across frames, until it is rebuilt.
        Cached = "cached",
        /// It is a version of a transient resource that is kept while its inputs stay the same.
        Reused = "reused",
        /// It is the user's own.
        Imported = "imported",
        /// It is a window's surface.
        Surface = "surface",
    }

    /// How a node uses a resource.
    RoleType {
        /// It draws to it.
        Color = "colour attachment",
        /// It resolves into it.
        Resolve = "resolve target",
        /// It writes its depth or stencil.
        DepthStencil = "depth attachment",
        /// It tests against its depth or stencil.
        DepthStencilRead = "read-only depth attachment",
        /// It binds it as a texture.
        Sampled = "sampled texture",
        /// It binds it as read-only storage.
        StorageRead = "storage input",
        /// It binds it as writable storage.
        StorageWrite = "storage output",
        /// It binds it as a uniform.
        Uniform = "uniform buffer",
        /// It takes vertices from it.
        Vertex = "vertex buffer",
        /// It takes indices from it.
        Index = "index buffer",
        /// It takes arguments from it.
        Indirect = "buffer of indirect arguments",
        /// It copies from it.
        CopySource = "copy source",
        /// It copies to it, or clears it.
        CopyDestination = "copy destination",
        /// It writes the results of its occlusion queries to it.
        QueryResults = "buffer of query results",
        /// It builds an acceleration structure from it.
        BuildInput = "geometry to build from",
        /// It builds it.
        Built = "built acceleration structure",
        /// It traces rays through it, or builds another structure from it.
        Traced = "acceleration structure",
    }

    /// Where a use finds its data.
    PlaceType {
        /// In a texture or buffer.
        Memory = "memory",
        /// On the tile.
        Tile = "tile",
        /// Inside a fused shader.
        Fused = "fused",
        /// Nowhere: the read is optional and nothing has written the resource.
        Fallback = "fallback",
    }

    /// Where an allocation comes from.
    BackingType {
        /// It is a texture or buffer of its own, whose contents do not outlive the frame.
        Transient = "transient",
        /// It lives within one render pass.
        Memoryless = "memoryless",
        /// It lies in a heap.
        Placed = "placed",
        /// It holds a persistent, cached or history resource when the frame starts.
        Kept = "kept",
        /// It is the second texture or buffer of a history.
        Next = "next",
        /// It is the user's.
        Imported = "imported",
    }
}

impl RoleType {
    /// Whether it is a colour or depth-stencil attachment, and so has a load and a store.
    pub fn is_attachment(self) -> bool {
        matches!(self, Self::Color | Self::DepthStencil | Self::DepthStencilRead)
    }
}
