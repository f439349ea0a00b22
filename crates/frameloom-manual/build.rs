//! Turns each page of the manual into a doc test, so that the pages need no hidden lines. See `src/lib.rs`.

use std::{fs, io, path::Path};

fn main() -> io::Result<()> {
    for watched in ["../../README.md", "../../docs", "setup"] {
        println!("cargo::rerun-if-changed={watched}");
    }
    let out = std::env::var_os("OUT_DIR").expect("cargo sets it");
    let out = Path::new(&out);
    let docs = fs::read_dir("../../docs")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let pages = docs.into_iter().filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let mut modules = String::new();
    for path in pages.chain(["../../README.md".into()]) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        let page = fs::read_to_string(&path)?.replace('\r', "");
        for shader in blocks(&page, "wgsl") {
            let file = shader.lines().next().and_then(|line| line.strip_prefix("// "));
            file.filter(|file| file.ends_with(".wgsl")).map(|file| fs::write(out.join(file), shader)).transpose()?;
        }
        fs::write(out.join(format!("{name}.md")), doc_tests(&name, &page)?)?;
        modules += &format!("#[doc = include_str!(\"{name}.md\")]\nmod {name} {{}}\n");
    }
    fs::write(out.join("pages.rs"), modules)
}

fn doc_tests(name: &str, page: &str) -> io::Result<String> {
    let (mut tests, pieces): (Vec<_>, Vec<_>) =
        blocks(page, "rust").map(String::from).partition(|block| block.contains("fn main()"));
    if !pieces.is_empty() {
        let mut test = fs::read_to_string("setup/common.rs")?;
        test += &fs::read_to_string(format!("setup/{name}.rs")).unwrap_or_default();
        test.extend(pieces.iter().map(|piece| format!("{piece}\ngraph.render(&(), &new_target(&graph)?)?;\n")));
        tests.push(test + "Ok::<(), Error>(())");
    }
    Ok(tests.iter().map(|test| format!("```\n{test}\n```\n")).collect())
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(move |(info, _)| info.starts_with(language)).map(|(_, code)| code)
}
