use frameloom::{Graph, Report, Texture, wgpu::TextureFormat::*};
use frameloom_inspect::{export, html};
use frameloom_testing::Gpu;

use crate::frames::{effect, fill};

fn report(name: &str) -> Report {
    let gpu = Gpu::new();
    let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, Rgba8Unorm);
    let [fused, stored, unread] = [name, "stored", "unread"].map(|name| graph.texture(name, Texture::new(Rgba16Float)));
    graph.add_pass(fill(name, "1.0").to(fused));
    graph.add_pass(effect("dim", fused, "c / 2.0").to(stored));
    graph.add_pass(fill("dead", "1.0").to(unread));
    graph.add_pass(effect("blur", stored, "c + textureLoad(source, vec2i(), 0)").to(graph.output()));
    graph.plan(&gpu.target(Rgba8Unorm, [64, 64])).unwrap()
}

#[test]
fn the_page_gives_every_reason_and_fetches_nothing() {
    let report = report("sky");
    let page = html(&report).replace("&#39;", "'").replace("&#34;", "\"");
    let attachments = report.steps.iter().flat_map(|step| &step.attachments);
    let reasons: Vec<_> = (attachments.flat_map(|one| [&one.load_reason, &one.store_reason]))
        .chain(report.steps.iter().map(|step| &step.reason))
        .chain(report.nodes.iter().flat_map(|node| node.culled.iter().chain(&node.not_fused)))
        .chain(report.advice.iter().map(|advice| &advice.text))
        .collect();
    assert!(reasons.len() >= 7, "{reasons:?}");
    reasons.iter().for_each(|reason| assert!(page.contains(*reason), "{reason} is missing"));
    assert!(page.contains("One shader runs sky, dim"));
    for outside in ["<script", "src=", "url(", "http", "@import"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[test]
fn names_with_markup_stay_text() {
    let (plain, odd) = (html(&report("sky")), html(&report("</title></svg><b title=\"x\" id='y'>&amp;\n-->")));
    for sign in ['<', '>', '"', '\''] {
        assert_eq!(odd.matches(sign).count(), plain.matches(sign).count(), "{sign}");
    }
    assert!(odd.contains("&#60;b title=&#34;x&#34; id=&#39;y&#39;&#62;&#38;amp;\\n--&#62;"));
}

#[test]
fn an_empty_report_is_a_page_too() {
    assert!(html(&Report::default()).contains("<b>0</b>steps"));
}

#[test]
fn the_extension_picks_the_format() {
    let report = report("sky");
    let expected = [html(&report), report.to_json(), report.to_dot(), report.to_string()];
    assert_eq!(["a.HTML", "a.b.json", "dir.html/a.dot", "a.txt"].map(|file| export(&report, file).unwrap()), expected);
    for file in ["a.pdf", "html", ""] {
        assert!(export(&report, file).unwrap_err().to_string().contains(".html, .json, .dot or .txt"));
    }
}
