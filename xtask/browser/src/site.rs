//! The folder that a web server needs, and a server for it.

use anyhow::{Context, Result, anyhow};
use std::{collections::HashMap, fs, path::Path};
use tiny_http::{Header, Response, Server};

/// Gives each WebAssembly module its JavaScript bindings.
pub fn pack(folder: &Path, modules: &[&str]) -> Result<()> {
    let pack_one = |module: &str| {
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        let bindgen = bindgen.input_path(module).web(true)?.omit_default_module_path(false).typescript(false);
        bindgen.generate(folder).with_context(|| format!("cannot bind {module}: see xtask/browser/Cargo.toml"))
    };
    modules.iter().copied().try_for_each(pack_one)
}

/// Serves the folder's files as they are now, on loopback and from another thread, and gives the address.
pub fn serve(folder: &Path, port: u16) -> Result<String> {
    let mut files = HashMap::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let kind = match path.extension().and_then(|extension| extension.to_str()) {
            Some("html") => "text/html",
            Some("js") => "text/javascript",
            Some("wasm") => "application/wasm",
            _ => continue,
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy().replace("index.html", "");
        let header = Header::from_bytes("Content-Type", kind).map_err(|()| anyhow!("{kind} is no content type"))?;
        files.insert(format!("/{name}"), (header, fs::read(&path)?));
    }
    let server = Server::http(("127.0.0.1", port))
        .map_err(|error| anyhow!("cannot listen on port {port} ({error}): choose another with --port"))?;
    let address = format!("http://{}/", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            // A browser that has gone away needs no answer.
            _ = match request.url().split('?').next().and_then(|path| files.get(path)) {
                Some((kind, bytes)) => request.respond(Response::from_data(&bytes[..]).with_header(kind.clone())),
                None => request.respond(Response::empty(404)),
            };
        }
    });
    Ok(address)
}
