//! Keeps compiled pipelines in a folder between runs: wgpu's, and the Vulkan executor's.

use anyhow::{Context, Result};
use frameloom::Graph;
use std::path::{Path, PathBuf};

/// `None` on a back end without pipeline caches.
fn files(graph: &Graph, folder: &Path) -> Option<[PathBuf; 2]> {
    let device = graph.device();
    let key = wgpu::util::pipeline_cache_key(&device.adapter_info())?;
    let files = [key.clone(), key + "_executor"].map(|name| folder.join(name));
    device.features().contains(wgpu::Features::PIPELINE_CACHE).then_some(files)
}

/// Drivers trust a cache's bytes, so a file ends with their checksum. One that is missing or damaged gives none.
fn read(path: PathBuf) -> Vec<u8> {
    let bytes = std::fs::read(path).unwrap_or_default();
    let whole = bytes.split_last_chunk().filter(|(data, sum)| crc32fast::hash(data).to_le_bytes() == **sum);
    whole.map(|(data, _)| data.to_vec()).unwrap_or_default()
}

pub fn load(graph: &mut Graph, folder: &Path) -> Result<()> {
    let Some([wgpu, native]) = files(graph, folder).map(|files| files.map(read)) else { return Ok(()) };
    let data = Some(&wgpu[..]).filter(|data| !data.is_empty());
    // SAFETY: each is empty, or by its checksum what `save` wrote.
    unsafe {
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: true };
        graph.settings_mut().pipeline_cache = Some(graph.device().create_pipeline_cache(&descriptor));
        Ok(graph.load_vulkan_pipelines(&native)?)
    }
}

pub fn save(graph: &Graph, folder: &Path) -> Result<()> {
    let wgpu = graph.settings().pipeline_cache.as_ref().and_then(wgpu::PipelineCache::get_data);
    for (path, data) in files(graph, folder).into_iter().flatten().zip([wgpu, graph.save_vulkan_pipelines()]) {
        let Some(mut data) = data else { continue };
        data.extend(crc32fast::hash(&data).to_le_bytes());
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(&path, data))
            .with_context(|| format!("cannot write {path:?}"))?;
    }
    Ok(())
}
