//! A recording, cut where the program runs.

use crate::request::Request;
use crate::stop::Stop;
use std::path::Path;

/// A command, and the lines that it caused.
pub struct Exchange {
    pub request: Request,
    pub lines: Vec<String>,
}

impl Exchange {
    /// A resume that gdb takes back leaves the program where it was.
    fn has_resumed(&self) -> bool {
        self.lines.iter().rfind(|line| line.starts_with('^')).is_some_and(|result| result == "^running")
    }
}

pub struct Recording {
    /// The first is before the program starts.
    pub stops: Vec<Stop>,
}

impl Recording {
    pub fn read(path: &Path) -> std::io::Result<Self> {
        let mut stops = vec![Stop::default()];
        for mut exchange in exchanges(&std::fs::read_to_string(path)?) {
            if exchange.has_resumed() {
                let next = Stop::after(&exchange.lines);
                stops.last_mut().unwrap().run = Some(exchange);
                stops.push(next);
                continue;
            }
            // The script sent its next command before it had read a run's last events.
            if let [.., Stop { run: Some(run), .. }, stop] = &mut stops[..]
                && stop.exchanges.is_empty()
            {
                run.lines.extend(exchange.lines.extract_if(.., |line| line.starts_with(['=', '*'])));
            }
            stops.last_mut().unwrap().exchanges.push(exchange);
        }
        Ok(Self { stops })
    }
}

fn exchanges(text: &str) -> Vec<Exchange> {
    let mut all = Vec::new();
    for line in text.lines().take_while(|line| *line != "<- ^exit") {
        if let Some(command) = line.strip_prefix("-> ") {
            all.push(Exchange { request: Request::parse(command), lines: Vec::new() });
        } else if let Some((line, exchange)) = line.strip_prefix("<- ").zip(all.last_mut()) {
            exchange.lines.push(line.to_owned());
        }
    }
    all
}
