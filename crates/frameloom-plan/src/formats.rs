//! What the device can do with each format. An answer may cost a driver call, so each is asked for once.

use smallvec::SmallVec;
use wgpu_types::{TextureFormat, TextureFormatFeatures};

use crate::Capabilities;

/// The answers so far.
pub(crate) type Known = SmallVec<[(TextureFormat, Option<TextureFormatFeatures>); 16]>;

#[derive(Clone)]
pub(crate) struct Formats<'a> {
    capabilities: &'a Capabilities<'a>,
    pub known: Known,
}

impl<'a> Formats<'a> {
    pub fn new(capabilities: &'a Capabilities<'a>) -> Self {
        Self { capabilities, known: SmallVec::new() }
    }

    pub fn features(&mut self, format: TextureFormat) -> Result<TextureFormatFeatures, String> {
        let known = self.known.iter().find(|(other, _)| *other == format).map(|&(_, features)| features);
        let features = known.unwrap_or_else(|| {
            let features = (self.capabilities.format_features)(format);
            self.known.push((format, features));
            features
        });
        features.ok_or_else(|| {
            format!("needs the format {format:?} that this device lacks: enable its feature, or choose another")
        })
    }
}
