//! Exceptions that arrived after their warp had ended. The instruction is known, and the warp is not.

use crate::debugger::Debugger;
use crate::debugger::dialect::Gpu;
use crate::model::address::parse_unsigned;
use crate::model::{Fault, Frame};
use crate::vendor::nvidia::ERROR_BARRIER_ADVICE;
use mi_parser::Fields;

/// The one that was kept from cuda-gdb in a dump.
pub async fn in_dump(debugger: &Debugger, record: &Fields) -> Option<Fault> {
    let exception: u32 = record.parse("orphan-exception")?;
    let meaning = match exception {
        4 => "Warp Illegal Instruction",
        5 => "Warp Out-of-range Address",
        6 => "Warp Misaligned Address",
        7 => "Warp Invalid Address Space",
        8 => "Warp Invalid PC",
        10 => "Device Illegal Address",
        14 => "Warp Illegal Address",
        17 => "Cluster Out-of-range Address",
        18 => "Cluster Target Block Not Present",
        30 => "Warp MMU Fault",
        _ => "An exception",
    };
    let pc = record.str("orphan-pc").and_then(parse_unsigned);
    Some(fault(debugger, &format!("CUDA_EXCEPTION_{exception}"), meaning, pc).await)
}

pub async fn fault(debugger: &Debugger, name: &str, meaning: &str, pc: Option<u64>) -> Fault {
    let locations = debugger.locate(pc.as_slice()).await;
    let site = pc.zip(locations.into_iter().next()).map(|(pc, location)| Frame { level: None, pc, location });
    let mut place = String::new();
    if let Some(site) = &site {
        let calls = match debugger.gpu().ok().and_then(Gpu::machine_code) {
            Some(code) => code.inlined_calls(debugger, site.pc).await,
            None => Vec::new(),
        };
        place = format!(" at {}", calls.iter().find(|call| call.is_outside_libraries()).unwrap_or(&site.location));
    }
    Fault {
        name: name.into(),
        meaning: format!(
            "{meaning} ({name}){place}, in a warp that had ended. Any warps that are left may be innocent. To see its \
             lanes, {ERROR_BARRIER_ADVICE}."
        ),
        site,
        reported_late: true,
        is_finding: true,
        is_orphan: true,
        ..Fault::default()
    }
}
