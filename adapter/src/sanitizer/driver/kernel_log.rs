//! Xids in the kernel's log, which names the process. Usually only root may read it.

use super::blame::{Blame, IsOwn, Xid, is_a_programs};
use crate::os::files;
use regex::Regex;
use std::fs::{File, OpenOptions};
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

/// Linux gives the first namespace of process ids this number. The log's ids are in that one.
const FIRST_NAMESPACE: &str = "pid:[4026531836]";
const MAX_RECORD: usize = 8192;
const MAX_RECORDS: usize = 1 << 20;

static XID: LazyLock<Regex> = regex!(r"^[^;]*;NVRM: Xid \(PCI:([0-9a-fA-F:.]+)\): (\d+), pid=(\d+)");

pub struct KernelLog {
    file: File,
    is_own: IsOwn,
}

impl KernelLog {
    /// From now on.
    pub fn follow(is_own: IsOwn) -> Option<Self> {
        std::fs::read_link("/proc/self/ns/pid").ok().filter(|own| own == Path::new(FIRST_NAMESPACE))?;
        let mut file = files::open_at_once(OpenOptions::new().read(true), Path::new("/dev/kmsg")).ok()?;
        file.seek(SeekFrom::End(0)).ok()?;
        Some(Self { file, is_own })
    }

    /// Those that name a process.
    pub fn xids(mut self) -> Vec<Xid> {
        let (mut record, mut xids) = ([0; MAX_RECORD], Vec::new());
        for _ in 0..MAX_RECORDS {
            match self.file.read(&mut record) {
                Ok(size @ 1..) => xids.extend(parse(&String::from_utf8_lossy(&record[..size]), &self.is_own)),
                // Older records have been overwritten.
                Err(cause) if cause.kind() == ErrorKind::BrokenPipe => {}
                _ => break,
            }
        }
        xids
    }
}

fn parse(record: &str, is_own: &IsOwn) -> Option<Xid> {
    let found = XID.captures(record)?;
    let pid = found[3].parse().ok();
    let blame = if pid.is_some_and(&**is_own) { Blame::Ours } else { Blame::Others };
    Some(Xid {
        number: found[2].parse().ok().filter(|number| is_a_programs(*number))?,
        gpu: found[1].into(),
        blame,
        pid,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_blames_only_the_process_that_it_names() {
        let fault = "4,361,27405464,c;NVRM: Xid (PCI:0000:00:06): 31, pid=838, name=store_li, channel 0x0000000a, intr";
        let nameless = "4,355,27304466,c;NVRM: Xid (PCI:0000:00:06): 13, Graphics SM Warp Exception on (GPC 1, TPC 4)";
        let blame = |record: &str, pid| parse(record, &super::super::blame::only(pid)).map(|xid| xid.blame);
        assert_eq!([blame(fault, 838), blame(fault, 83)], [Some(Blame::Ours), Some(Blame::Others)]);
        assert_eq!([blame(nameless, 838), blame(&fault.replace(": 31,", ": 45,"), 838)], [None, None]);
    }
}
