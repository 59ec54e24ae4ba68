use std::io::{self, Read};

use crate::advice::Symptoms;
use crate::input::{LineSplitter, TextSample, Transcoder, plain};
use crate::routing::Router;
use crate::{Report, families};

const READ_BYTES: usize = 64 * 1024;

/// Reads a whole log. It fails only if reading does, or if the log is compressed or is no text.
pub fn parse(mut input: impl Read) -> io::Result<Report> {
    const REMEDY: &str = "unpack it first, or pipe it in unpacked";
    let refuse = |why: String| Err(io::Error::new(io::ErrorKind::InvalidData, why));
    let mut parser = Parser::new();
    let mut buffer = vec![0; READ_BYTES];
    loop {
        match input.read(&mut buffer) {
            Ok(0) => break,
            Ok(length) => parser.feed(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        if let Some(format) = parser.transcoder.compression() {
            return refuse(format!("it is compressed with {}; {REMEDY}", format.name));
        }
    }
    // A program may well print binary data beside a report, but with no report that proves nothing.
    match parser.finish_with_sample() {
        (report, sample) if report.findings.is_empty() && sample.is_binary() => {
            refuse(format!("it is not text; if it is compressed, {REMEDY}"))
        }
        (report, _) => Ok(report),
    }
}

/// Takes a log as it arrives. The result does not depend on where the chunks end.
#[derive(Default)]
pub struct Parser {
    transcoder: Transcoder,
    splitter: LineSplitter,
    readers: LineReaders,
}

impl Parser {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        let Self { transcoder, splitter, readers } = self;
        transcoder.feed(bytes, &mut |utf8| splitter.feed(utf8, &mut |number, line| readers.read(number, line)));
    }

    /// A report that was cut short is kept, as far as it goes.
    pub fn finish(self) -> Report {
        self.finish_with_sample().0
    }

    fn finish_with_sample(self) -> (Report, TextSample) {
        let Self { mut transcoder, mut splitter, mut readers } = self;
        let mut read = |number: u64, line: &[u8]| readers.read(number, line);
        transcoder.flush(&mut |utf8| splitter.feed(utf8, &mut read));
        splitter.flush(&mut read);

        let mut report = readers.router.finish().into_report();
        families::mark_echoes(&mut report.findings);
        let remedies = readers.symptoms.advise(&report.findings);
        report.advice.splice(0..0, remedies);
        (report, readers.sample)
    }
}

#[derive(Default)]
struct LineReaders {
    sample: TextSample,
    cleaned: String,
    router: Router,
    symptoms: Symptoms,
}

impl LineReaders {
    fn read(&mut self, number: u64, line: &[u8]) {
        self.sample.feed(line);
        let line = plain(line, &mut self.cleaned);
        self.symptoms.observe(line);
        self.router.line(number, line);
    }
}
