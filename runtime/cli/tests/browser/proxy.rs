//! A network that notes what is asked for, and can spoil the answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Proxy {
    pub port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

/// Sends a request's head, and returns all of the answer.
pub fn exchange(port: u16, head: &str) -> Vec<u8> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
    write!(server, "{head}connection: close\r\n\r\n").unwrap();
    let mut answer = Vec::new();
    server.read_to_end(&mut answer).unwrap();
    answer
}

impl Proxy {
    /// `spoil` gets the request in lower case, and how often that has come before.
    pub fn new(server: u16, spoil: fn(&str, usize, &mut Vec<u8>)) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = proxy.requests.clone();
        let pass = move |mut client: TcpStream| {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let lines = lines.take_while(|line| !line.is_empty()).map(|line| line + "\r\n");
            let head: String = lines
                .filter(|it| ["GET ", "Host:", "Range:"].iter().any(|kept| it.starts_with(kept)))
                .collect();
            if head.is_empty() {
                return;
            }
            let request = head.to_lowercase();
            let mut requests = requests.lock().unwrap();
            let repeats = requests.iter().filter(|earlier| **earlier == request).count();
            let mut answer = exchange(server, &head);
            spoil(&request, repeats, &mut answer);
            requests.push(request);
            drop(requests);
            let status_end = answer.iter().position(|&byte| byte == b'\n').unwrap() + 1;
            answer.splice(status_end..status_end, *b"connection: close\r\n");
            _ = client.write_all(&answer);
        };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let pass = pass.clone();
                thread::spawn(move || pass(client));
            }
        });
        proxy
    }

    /// How many requests have had these words since the last call, which starts the counts afresh.
    pub fn take_count(&self, words: &str) -> usize {
        let requests = std::mem::take(&mut *self.requests.lock().unwrap());
        requests.iter().filter(|it| it.contains(words)).count()
    }

    /// The first and last byte of each part of a file that has been asked for since the last call.
    pub fn take_ranges(&self) -> Vec<(u64, u64)> {
        let requests = std::mem::take(&mut *self.requests.lock().unwrap());
        let ranges =
            requests.iter().filter_map(|it| it.split_once("bytes=")?.1.trim().split_once('-'));
        ranges.map(|(first, last)| (first.parse().unwrap(), last.parse().unwrap())).collect()
    }
}
