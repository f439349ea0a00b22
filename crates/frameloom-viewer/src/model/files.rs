//! The bytes behind URIs, buffers and buffer views.

use super::{Resolver, document::Document, in_parallel, item, limits, meshopt};
use anyhow::{Context, Result, ensure};
use base64::Engine;
use gltf::json::{Index, Root, buffer};
use percent_encoding::percent_decode_str;
use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Files<'a> {
    root: &'a Root,
    resolver: Resolver<'a>,
    buffers: Vec<Cow<'a, [u8]>>,
    /// By buffer view, for those that are compressed.
    decoded: Vec<Option<Vec<u8>>>,
    bytes_read: AtomicU64,
}

impl<'a> Files<'a> {
    /// Reads the buffers, and decodes the compressed views.
    pub fn open(document: &'a Document, resolver: Resolver<'a>) -> Result<Self> {
        let (root, views) = (&document.root, &document.root.buffer_views);
        let name = |index| format!("buffer view {index}");
        let streams = in_parallel(views, |index, view| meshopt::Stream::of(view).with_context(|| name(index)))?;
        let compressed = views.iter().zip(&streams).filter(|(_, stream)| stream.is_some());
        let decoded_bytes = compressed.map(|(view, _)| view.byte_length.0).fold(0, u64::saturating_add);
        limits::check(decoded_bytes, limits::FILE_BYTES, "bytes of decoded buffer views")?;

        // The buffer of a compressed view is only a fallback, and often has no bytes at all.
        let source = |(view, stream): (&buffer::View, &Option<meshopt::Stream>)| {
            stream.as_ref().map_or(view.buffer, |stream| stream.buffer).value()
        };
        let needed: HashSet<_> = views.iter().zip(&streams).map(source).collect();
        let mut files = Self { root, resolver, buffers: Vec::new(), decoded: Vec::new(), bytes_read: 0.into() };
        for (index, buffer) in root.buffers.iter().enumerate() {
            let bytes = needed.contains(&index).then(|| files.buffer(buffer, document.blob.as_deref()));
            files.buffers.push(bytes.transpose().with_context(|| format!("buffer {index}"))?.unwrap_or_default());
        }
        files.decoded = in_parallel(&streams, |index, stream| {
            let Some(stream) = stream else { return Ok(None) };
            let encoded = files.range(index, stream.buffer, stream.byte_offset, stream.byte_length)?;
            stream.decode(encoded).map(Some).with_context(|| name(index))
        })?;
        Ok(files)
    }

    fn buffer(&self, buffer: &buffer::Buffer, blob: Option<&'a [u8]>) -> Result<Cow<'a, [u8]>> {
        let bytes = match &buffer.uri {
            Some(uri) => Cow::Owned(self.uri(uri)?),
            None => Cow::Borrowed(blob.context("it has no uri, and the file has no binary chunk")?),
        };
        let (found, declared) = (bytes.len() as u64, buffer.byte_length.0);
        ensure!(found >= declared, "it is truncated: it has {found} of {declared} bytes");
        Ok(bytes)
    }

    pub fn uri(&self, uri: &str) -> Result<Vec<u8>> {
        let bytes = match data_of(uri) {
            Some(data) => decode_data(data)?,
            None => {
                let path = relative_path(uri)?;
                (self.resolver)(&path).with_context(|| format!("cannot read {path:?}"))?
            }
        };
        let before = self.bytes_read.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        limits::check(before + bytes.len() as u64, limits::FILE_BYTES, "bytes")?;
        Ok(bytes)
    }

    /// A view's bytes, and its stride if it has one.
    pub fn view(&self, index: Index<buffer::View>) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let offset = view.byte_offset.map_or(0, |offset| offset.0);
        let bytes = match &self.decoded[index.value()] {
            Some(decoded) => decoded,
            None => self.range(index.value(), view.buffer, offset, view.byte_length.0)?,
        };
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride != 0)))
    }

    fn range(&self, view: usize, buffer: Index<buffer::Buffer>, offset: u64, length: u64) -> Result<&[u8]> {
        slice(item(&self.buffers, buffer, "buffer")?, offset, length)
            .with_context(|| format!("buffer view {view} reaches past the end of buffer {buffer}"))
    }
}

pub fn slice(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes.get(offset.try_into().ok()?..)?.get(..length.try_into().ok()?)
}

/// What follows `data:`, if that is the URI's scheme.
pub fn data_of(uri: &str) -> Option<&str> {
    uri.split_at_checked(5).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("data:")).map(|(_, data)| data)
}

fn decode_data(data: &str) -> Result<Vec<u8>> {
    let (_, text) = data.split_once(";base64,").context("its data URI is not base64")?;
    let engine = base64::engine::general_purpose::STANDARD_NO_PAD;
    engine.decode(text.trim_end_matches('=')).context("its data URI is damaged")
}

/// Refuses whatever could reach a network: a scheme, `//host`, and `\\host` on Windows.
fn relative_path(uri: &str) -> Result<String> {
    let path = percent_decode_str(uri).decode_utf8().with_context(|| format!("{uri:?} does not encode UTF-8"))?;
    let path = path.replace('\\', "/");
    let has_scheme = path.split('/').next().is_some_and(|first| first.contains(':'));
    ensure!(
        !has_scheme && !path.starts_with('/'),
        "{uri:?} is not a relative path, and nothing is fetched: put the file beside the model and name it so"
    );
    Ok(path)
}

/// Reads a regular file. A pipe or a device might never end.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    limits::check(metadata.len(), limits::FILE_BYTES, "bytes")?;
    Ok(std::fs::read(path)?)
}
