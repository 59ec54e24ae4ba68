//! What `--xml` writes, read one `<record>` at a time.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

use super::body::describe_problem;
use super::{begin_host_stack, complete, header};
use crate::collector::{Collector, Origin};
use crate::families::{Draft, Opening, Step};
use crate::text::{self, known};
use crate::{Access, Dim3, Finding, Frame, Role, Stack, WorkItem};

const MAX_RECORD_BYTES: usize = 256 * 1024;
const MAX_DEPTH: usize = 16;

struct Records(String);

pub fn open(text: &str) -> Option<Opening> {
    text.find("<record>").map(|start| Opening::of(Records(text[start..].to_owned())))
}

impl Draft for Records {
    fn read(&mut self, text: &str) -> Step {
        let has_room = self.0.len() < MAX_RECORD_BYTES;
        if has_room {
            self.0.push_str(text);
        }
        match text.contains("</record>") {
            true => Step::Ended,
            false if has_room => Step::Kept,
            false => Step::Skipped,
        }
    }

    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector) {
        for record in Element::parse(&self.0).all("record") {
            match read_record(record) {
                Ok(finding) => collector.add(origin, finding),
                Err(text) => collector.unrecognised(origin.log_line, text),
            }
        }
    }
}

/// Fails with the record's words if it is no finding.
fn read_record(record: &Element) -> Result<Finding, &str> {
    let title = record.value("text").or_else(|| record.value("kind")).ok_or("<record>")?;
    let problem = record.value("error").filter(|problem| title.ends_with(&format!(" is {problem}")));
    let header = header::parse(problem.map_or(title, |problem| &title[..title.len() - problem.len() - " is ".len()]));
    let mut finding = header.finding;
    if let Some(problem) = problem {
        describe_problem(&mut finding, problem);
    }
    finding.severity = record.value("level").and_then(header::severity).unwrap_or(finding.severity);
    finding.size =
        record.value("size").or_else(|| record.value("accessSize")).and_then(text::byte_count).or(finding.size);
    finding.address = record.value("address").and_then(text::hex).or(finding.address);

    let mut sites = Vec::new();
    record.parents_of("where", &mut sites);
    if !header.is_known && sites.is_empty() && (record.first("hostStack").is_none() || title.starts_with("Internal ")) {
        return Err(title);
    }
    for (index, site) in sites.iter().enumerate() {
        read_access(&mut finding, site, record, index == 0);
    }
    for host_stack in ["hostStack", "hostAccessStack", "hostMemOpStack"].iter().filter_map(|name| record.first(name)) {
        let index = begin_host_stack(&mut finding, host_stack.value("saveLocation").unwrap_or_default());
        if let Some(stack) = finding.stack_mut(index) {
            host_stack.all("frame").for_each(|frame| stack.push(read_frame(frame)));
        }
    }
    complete(&mut finding);
    Ok(finding)
}

/// `site` is the record itself, or one side of a race.
fn read_access(finding: &mut Finding, site: &Element, record: &Element, is_first: bool) {
    let access = site.value("direction").or_else(|| site.value("access")).and_then(Access::among);
    let (workgroup, local_id) = (site.dim3("blockIdx").or_else(|| record.dim3("blockIdx")), site.dim3("threadIdx"));
    let work_item = workgroup.or(local_id).map(|_| WorkItem { workgroup, local_id, ..WorkItem::default() });
    let index = if is_first {
        finding.mark_on_device();
        finding.access = access.or(finding.access);
        finding.work_items.extend(work_item);
        Some(0)
    } else {
        finding.add_stack(Stack { access, work_item, ..Stack::of_device(Role::OtherAccess, "racing access") })
    };
    let Some(stack) = finding.stack_mut(index) else { return };
    let callers = site.all("deviceStack").flat_map(|callers| callers.all("frame"));
    for frame in site.all("where").chain(callers).map(read_frame) {
        if stack.frames != std::slice::from_ref(&frame) {
            stack.push(frame);
        }
    }
}

fn read_frame(element: &Element) -> Frame {
    let name = |name| element.value(name).and_then(known);
    let offset = element.value("pc").and_then(text::hex);
    let mut frame = Frame { function: name("func"), module: name("module"), offset, ..Frame::default() };
    let line = element.value("line").and_then(|line| line.parse().ok());
    frame.set_location(element.value("path").unwrap_or_default(), line.unwrap_or(0), None);
    frame
}

#[derive(Default)]
struct Element {
    name: String,
    text: String,
    children: Vec<Element>,
}

impl Element {
    /// Keeps all that precedes a syntax error, because a killed tool leaves its file unfinished.
    fn parse(xml: &str) -> Self {
        let mut reader = Reader::from_str(xml);
        let mut open = vec![Self::default()];
        let mut content_start = 0;
        loop {
            let event_start = reader.buffer_position() as usize;
            match reader.read_event() {
                Ok(Event::Start(tag)) if open.len() < MAX_DEPTH => {
                    open.push(Self { name: tag.name().as_ref().to_owned(), ..Self::default() });
                    content_start = reader.buffer_position() as usize;
                }
                Ok(Event::End(_)) => {
                    if let Some(leaf) = open.last_mut().filter(|element| element.children.is_empty()) {
                        let raw = xml.get(content_start..event_start).unwrap_or_default().trim();
                        // A character reference must not bring control characters back.
                        leaf.text = unescape(raw).unwrap_or(raw.into()).replace(char::is_control, " ");
                    }
                    Self::close_innermost(&mut open);
                }
                Ok(Event::Start(_) | Event::Eof) | Err(_) => break,
                Ok(_) => {}
            }
        }
        while open.len() > 1 {
            Self::close_innermost(&mut open);
        }
        open.pop().unwrap_or_default()
    }

    fn close_innermost(open: &mut Vec<Self>) {
        if let [.., parent, innermost] = open.as_mut_slice() {
            parent.children.push(std::mem::take(innermost));
            open.pop();
        }
    }

    fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The first descendant of that name.
    fn first(&self, name: &str) -> Option<&Self> {
        self.children.iter().find_map(|child| if child.name == name { Some(child) } else { child.first(name) })
    }

    fn value(&self, name: &str) -> Option<&str> {
        Some(self.first(name)?.text.as_str()).filter(|text| !text.is_empty())
    }

    fn dim3(&self, name: &str) -> Option<Dim3> {
        let element = self.first(name)?;
        let axis = |name| element.value(name)?.parse().ok();
        Some([axis("x")?, axis("y")?, axis("z")?])
    }

    fn parents_of<'a>(&'a self, name: &str, found: &mut Vec<&'a Self>) {
        if self.all(name).next().is_some() {
            found.push(self);
        }
        self.children.iter().for_each(|child| child.parents_of(name, found));
    }
}
