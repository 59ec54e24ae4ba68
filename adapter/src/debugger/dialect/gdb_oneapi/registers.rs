//! A hardware thread's registers. The compiler lays values out in them as it likes, so a word is never shown as a lane.

use crate::Result;
use crate::debugger::{Debugger, parse};
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::register::split_name;
use crate::model::{FrameContext, Lane, Language, Register, RegisterClass, RegisterValue};
use mi_parser::Fields;

pub async fn read(debugger: &Debugger, context: FrameContext, lanes: &[Lane]) -> Result<Vec<Register>> {
    let names = debugger.at(context, Command::new("-data-list-register-names")).await?.fields;
    let names: Vec<_> = names.strings("register-names").collect();
    let values = debugger.at(context, Command::new("-data-list-register-values --skip-unavailable x")).await?.fields;
    let present = lanes.iter().map(|lane| 1 << lane.index).sum();
    let parse = |row: &Fields| {
        let name = names.get(row.parse::<usize>("number")?).filter(|name| !name.is_empty())?;
        Some(register(name, row.str("value")?, present))
    };
    Ok(values.rows("register-values").filter_map(parse).collect())
}

fn register(name: &str, text: &str, present_lanes: u64) -> Register {
    let class = match split_name(name) {
        Some(("r" | "acc" | "mme", _)) => RegisterClass::Vector,
        Some(("a" | "f", _)) => RegisterClass::Scalar,
        _ => RegisterClass::Status,
    };
    let words: Vec<_> = parse::value(text, Language::C).each_part().map(|part| part.value.text.clone()).collect();
    let value = match parse_unsigned(text) {
        // Its other bits are undefined.
        Some(mask) if name == "ce" => RegisterValue::Mask(mask & present_lanes),
        _ if class == RegisterClass::Vector && !words.is_empty() => {
            RegisterValue::Text(format!("{{{}}} (the thread's words, not lanes)", words.join(", ")))
        }
        _ => RegisterValue::Text(text.to_owned()),
    };
    Register { name: name.to_owned(), class, value }
}
