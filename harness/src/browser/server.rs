//! Hands a [`Site`] out over HTTP, on loopback. It only ever reads.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use http_range::HttpRange;
use oxhttp::model::header::{
    ACCEPT_RANGES, CACHE_CONTROL, CONTENT_RANGE, CONTENT_TYPE, ETAG, RANGE,
};
use oxhttp::model::response::Builder;
use oxhttp::model::{Body, Method, Request, Response, StatusCode};

use super::site::{Published, Site};

/// A range is read into memory. A longer one gets its start, as HTTP allows.
const LONGEST_RANGE: u64 = 16 << 20;

const FOR_GOOD: &str = "max-age=31536000, immutable";

/// The first two let the page share memory. The others keep other sites from reading the game.
const POLICIES: [(&str, &str); 5] = [
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-embedder-policy", "require-corp"),
    ("cross-origin-resource-policy", "same-origin"),
    ("content-security-policy", "default-src 'self' 'wasm-unsafe-eval'; img-src data:"),
    ("x-content-type-options", "nosniff"),
];

type Reply = Result<Response<Body>, oxhttp::model::Error>;

impl Site {
    /// Serves the site for as long as the process lives, and returns its URL. Port 0 is any that is free.
    pub fn serve(self, port: u16) -> Result<String> {
        let site = Arc::new(self);
        loop {
            // The server cannot say which port it was given, and another program may take this one.
            let address = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
                .and_then(|probe| probe.local_addr())
                .with_context(|| format!("cannot listen on port {port}"))?;
            let site = site.clone();
            let server = oxhttp::Server::new(move |request| {
                answer(&site, request).expect("no header holds a request's text")
            });
            match server.bind(address).spawn() {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                started => return Ok(started.map(|_| format!("http://{address}/"))?),
            }
        }
    }
}

fn reply(status: StatusCode) -> Builder {
    let response = Response::builder().status(status);
    POLICIES.into_iter().fold(response, |response, (name, value)| response.header(name, value))
}

fn refuse(status: StatusCode, reason: &str) -> Reply {
    reply(status)
        .header(CONTENT_TYPE, "text/plain")
        .header(CACHE_CONTROL, "no-store")
        .body(reason.to_owned().into())
}

fn answer(site: &Site, request: &Request<Body>) -> Reply {
    // A site whose name has been pointed at this machine would count as the page's own origin.
    if !matches!(request.uri().host(), Some("localhost" | "127.0.0.1")) {
        return refuse(StatusCode::MISDIRECTED_REQUEST, "Use the name localhost or 127.0.0.1.");
    }
    if request.method() != Method::GET {
        return refuse(StatusCode::METHOD_NOT_ALLOWED, "Only GET is served.");
    }
    let path = request.uri().path();
    if let Some(bytes) = site.documents.get(path) {
        return document(path, bytes);
    }
    match path.strip_prefix("/files/").and_then(|hash| site.files.get_key_value(hash)) {
        Some((hash, file)) => {
            part(hash, file, request.headers().get(RANGE).map_or(&[], |it| it.as_bytes()))
        }
        None => refuse(StatusCode::NOT_FOUND, "That is not part of the game."),
    }
}

fn document(path: &str, bytes: &[u8]) -> Reply {
    let (kind, caching) = match path.rsplit('.').next() {
        Some("js") => ("text/javascript", FOR_GOOD),
        Some("css") => ("text/css", FOR_GOOD),
        Some("wasm") => ("application/wasm", FOR_GOOD),
        Some("json") => ("application/json", "no-store"),
        _ => ("text/html", "no-store"),
    };
    reply(StatusCode::OK)
        .header(CONTENT_TYPE, kind)
        .header(CACHE_CONTROL, caching)
        .body(bytes.to_vec().into())
}

fn part(hash: &str, published: &Published, range: &[u8]) -> Reply {
    let ranges = HttpRange::parse_bytes(range, published.size).unwrap_or_default();
    let Some(&HttpRange { start, length: length @ 1.. }) = ranges.first() else {
        return refuse(StatusCode::RANGE_NOT_SATISFIABLE, "Ask for a range within the file.");
    };
    let length = length.min(LONGEST_RANGE);
    let Ok(bytes) = published.read(start..start + length) else {
        return refuse(StatusCode::GONE, "The file has changed since the server was started.");
    };
    reply(StatusCode::PARTIAL_CONTENT)
        .header(CONTENT_TYPE, "application/octet-stream")
        .header(CONTENT_RANGE, format!("bytes {start}-{}/{}", start + length - 1, published.size))
        .header(ACCEPT_RANGES, "bytes")
        .header(CACHE_CONTROL, FOR_GOOD)
        .header(ETAG, format!("\"{hash}\""))
        .body(bytes.into())
}
