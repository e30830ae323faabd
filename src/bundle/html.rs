//! The page and a bot's module as one HTML file, which asks the network for nothing.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use html_escape::encode_text;
use serde_json::{Map, json};

use super::files::{FILES, file, media_type};
use crate::{Error, Result};

/// Nothing but the file's own contents may load or run, and nothing may be sent anywhere.
const POLICY: &str = "default-src 'none'; script-src data: 'unsafe-inline' 'wasm-unsafe-eval'; worker-src blob:; \
                      style-src data:; img-src data: blob:; base-uri 'none'; form-action 'none'";

/// The script that asks the server, and the one that takes its place.
const CONNECTIONS: [&str; 2] = ["connection.js", "standalone/connection.js"];

/// The page with this `title` that plays by a bot's `module`.
pub fn page_around(module: &[u8], title: &str) -> Result<String> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::best());
    let packed = packer.write_all(module).and_then(|()| packer.finish()).map_err(Error::other)?;

    let head = format!(
        "<meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n    <title>{}</title>\n    \
         <script type=\"importmap\">{}</script>",
        encode_text(title),
        json!({"imports": scripts()})
    );
    let player = format!("<script type=\"application/gzip\" id=\"player\">{}</script>", BASE64_STANDARD.encode(packed));
    let mut page = file("index.html").expect("the page is built in").to_owned();
    for &(name, text) in FILES {
        let attribute = if name.ends_with(".js") { "src" } else { "href" };
        let reference = format!("{attribute}=\"{name}\"");
        if page.contains(&reference) {
            page = page.replace(&reference, &format!("{attribute}=\"{}\"", data_url(name, text)));
        }
    }
    Ok(page.replace("</body>", &format!("  {player}\n  </body>")).replace("<title>zerokiln</title>", &head))
}

/// Each script under its path, by which the others import it.
fn scripts() -> Map<String, serde_json::Value> {
    let [for_server, standalone] = CONNECTIONS;
    let scripts = FILES.iter().filter(|(name, _)| name.ends_with(".js") && *name != for_server);
    let entry = |&(name, text): &(&str, &str)| {
        (if name == standalone { for_server } else { name }.to_owned(), data_url(name, text).into())
    };
    scripts.map(entry).collect()
}

fn data_url(name: &str, text: &str) -> String {
    let text = if name.ends_with(".js") { with_plain_imports(name, text) } else { text.to_owned() };
    format!("data:{};charset=utf-8;base64,{}", media_type(name), BASE64_STANDARD.encode(text))
}

/// A script in a data URL has no folder from which a relative path could start.
fn with_plain_imports(name: &str, text: &str) -> String {
    let folder = name.rsplit_once('/').map_or(String::new(), |(folder, _)| format!("{folder}/"));
    text.replace("from \"../", "from \"").replace("from \"./", &format!("from \"{folder}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_import_is_in_the_map() {
        let scripts = scripts();
        for (name, text) in FILES.iter().filter(|(name, _)| name.ends_with(".js")) {
            for import in with_plain_imports(name, text).split("} from \"").skip(1) {
                assert!(scripts.contains_key(import.split('"').next().unwrap()), "{name}");
            }
        }
    }

    #[test]
    fn a_title_stays_text() {
        let page = page_around(b"", "</title></body><script>").unwrap();
        assert!(page.contains("<title>&lt;/title&gt;&lt;/body&gt;&lt;script&gt;</title>"));
        assert!(!page.contains("=\"main.js\"") && !page.contains(".css\""));
    }
}
