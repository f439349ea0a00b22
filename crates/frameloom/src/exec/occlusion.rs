//! Follows a draw node's occlusion queries, and checks them as wgpu would.
//!
//! Each error continues a sentence about the node.

use super::sink::RenderSink;

#[derive(Default)]
pub(super) struct Queries {
    /// By query: whether it has begun in this recording.
    begun: Vec<bool>,
    open: Option<u32>,
}

impl Queries {
    #[inline]
    pub fn new(count: u32) -> Self {
        Self { begun: vec![false; count as usize], open: None }
    }

    pub fn begin(&mut self, sink: &mut impl RenderSink, index: u32) -> Result<(), String> {
        let count = self.begun.len();
        match (self.open, self.begun.get_mut(index as usize)) {
            _ if count == 0 => Err("it begins an occlusion query and has none: add `.occlusion_queries(..)`".into()),
            (Some(open), _) => Err(format!("it begins occlusion query {index} inside query {open}: end that first")),
            (_, None) => Err(format!("it begins occlusion query {index} and has {count}: give it a larger buffer")),
            (_, Some(true)) => Err(format!("it begins occlusion query {index} twice: use each once in a frame")),
            (None, Some(begun)) => {
                (*begun, self.open) = (true, Some(index));
                sink.begin_occlusion_query(index);
                Ok(())
            }
        }
    }

    pub fn end(&mut self, sink: &mut impl RenderSink) -> Result<(), String> {
        let index = self.open.take().ok_or("it ends an occlusion query that is not open: begin one first")?;
        sink.end_occlusion_query(index);
        Ok(())
    }

    /// Makes an empty query of each that was left out. It would otherwise keep an earlier frame's result, or have none.
    #[inline]
    pub fn finish(&mut self, sink: &mut impl RenderSink) -> Result<(), String> {
        if let Some(open) = self.open.take() {
            sink.end_occlusion_query(open);
            return Err(format!("it leaves occlusion query {open} open: call `end_occlusion_query`"));
        }
        for (index, _) in (0..).zip(&self.begun).filter(|(_, begun)| !**begun) {
            sink.begin_occlusion_query(index);
            sink.end_occlusion_query(index);
        }
        Ok(())
    }
}
