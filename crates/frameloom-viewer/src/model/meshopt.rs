//! `EXT_meshopt_compression`, and its successor, which adds a vertex format and a filter: compressed buffer views.

use super::{damaged, extension};
use anyhow::{Result, anyhow, ensure};
use gltf::json::{Buffer, Index, buffer::View};
use meshoptimizer_rs::{Error, Limits, Workspace, codec};

pub const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stream {
    pub buffer: Index<Buffer>,
    #[serde(default)]
    pub byte_offset: u64,
    pub byte_length: u64,
    byte_stride: u32,
    count: u32,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Stream {
    /// The view's stream, if it has one. That decodes to exactly the view's length.
    pub fn of(view: &View) -> Result<Option<Self>> {
        let stream: Option<Self> = extension(view.extensions.as_ref().map(|all| &all.others), &EXTENSIONS)?;
        if let Some(Self { count, byte_stride, mode, filter, .. }) = stream {
            let length = view.byte_length.0;
            ensure!(
                u64::from(count) * u64::from(byte_stride) == length,
                "its meshopt stream has {count} elements of {byte_stride} bytes, and its byteLength is {length}"
            );
            ensure!(mode == Mode::Attributes || filter == Filter::None, "its meshopt stream has a filter on indices");
        }
        Ok(stream)
    }

    pub fn decode(&self, encoded: &[u8]) -> Result<Vec<u8>> {
        let Self { count, byte_stride, mode, filter, .. } = self;
        self.run_codec(encoded).map_err(|error| match error {
            Error::InvalidLayout | Error::InvalidTopology => anyhow!(
                "meshopt's mode {mode:?} with the filter {filter:?} cannot have {count} elements of {byte_stride} bytes"
            ),
            error => damaged("its meshopt stream", error),
        })
    }

    fn run_codec(&self, encoded: &[u8]) -> Result<Vec<u8>, Error> {
        let (count, stride) = (self.count as usize, self.byte_stride as usize);
        // The viewer's own limit has been checked.
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
        let mut bytes = match self.mode {
            Mode::Attributes => codec::decode_vertex_buffer(count, stride, encoded, workspace),
            Mode::Triangles => codec::decode_index_buffer(count, stride, encoded, workspace),
            Mode::Indices => codec::decode_index_sequence(count, stride, encoded, workspace),
        }?;
        match self.filter {
            Filter::None => Ok(()),
            Filter::Octahedral => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
            Filter::Quaternion => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
            Filter::Exponential => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
            Filter::Color => codec::decode_filter_color(&mut bytes, count, stride, workspace),
        }?;
        Ok(bytes)
    }
}
