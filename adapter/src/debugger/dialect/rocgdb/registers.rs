//! A wave's registers. One read gives every lane, and the names differ from wave to wave.

use crate::Result;
use crate::debugger::{Debugger, parse};
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::expression::Node;
use crate::model::register::split_name;
use crate::model::{Expr, Language, Register, RegisterClass, RegisterValue, Wave};

/// These print better as the flags that they hold.
const FLAG_REGISTERS: [&str; 3] = ["mode", "status", "trapsts"];

pub async fn read(debugger: &Debugger, wave: &Wave) -> Result<Vec<Register>> {
    let names = debugger.at(wave.context(), Command::new("-data-list-register-names")).await?.fields;
    let names: Vec<_> = names.strings("register-names").collect();
    // Asking for a register that this wave lacks fails the whole command.
    let numbers = (0..names.len()).filter(|&number| !names[number].is_empty());
    let command = numbers.fold(Command::new("-data-list-register-values --skip-unavailable x"), Command::arg);
    let values = debugger.at(wave.context(), command).await?.fields;
    let parse = |row: &mi_parser::Fields| Some(register(names.get(row.parse::<usize>("number")?)?, row.str("value")?));
    let mut registers: Vec<_> = values.rows("register-values").filter_map(parse).collect();
    for register in registers.iter_mut().filter(|register| FLAG_REGISTERS.contains(&register.name.as_str())) {
        let Some(name) = Expr::convenience(&register.name) else { continue };
        let flags = debugger.read(wave.context(), name).await?;
        if let (RegisterValue::Text(text), Ok(flags)) = (&mut register.value, flags) {
            text.push_str(&format!(" {flags}"));
        }
    }
    Ok(registers)
}

fn register(name: &str, text: &str) -> Register {
    let word = |text: &str| u32::try_from(parse_unsigned(text)?).ok();
    let (class, value) = match split_name(name) {
        Some(("v" | "a" | "acc", _)) => (
            RegisterClass::Vector,
            Some(parse::value(text, Language::C))
                .filter(|vector| !vector.parts().is_empty())
                .map(|vector| RegisterValue::PerLane(vector.each_part().map(|part| word(&part.value.text)).collect())),
        ),
        Some(("s", _)) => (RegisterClass::Scalar, word(text).map(RegisterValue::Word)),
        _ if matches!(name, "exec" | "vcc" | "xnack_mask") => {
            (RegisterClass::Status, parse_unsigned(text).map(RegisterValue::Mask))
        }
        _ => (RegisterClass::Status, None),
    };
    Register { name: name.to_owned(), class, value: value.unwrap_or_else(|| RegisterValue::Text(text.to_owned())) }
}

/// `--lane` does not narrow a register, so `$v3` becomes `$v3[5]`.
pub fn narrow(expression: &Expr, lane: u32) -> Expr {
    let is_vector = |part: &Expr| matches!(&part.node, Node::Convenience(name) if matches!(split_name(name), Some(("v" | "a" | "acc", _))));
    expression.rewrite(&mut |part| match part.parts() {
        (Node::Index, [vector, index]) if is_vector(vector) => {
            Some(Expr::new(Node::Index, [vector.clone(), narrow(index, lane)]))
        }
        _ => is_vector(part).then(|| part.index(lane as usize)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_vector_registers_are_narrowed() {
        assert_eq!(
            narrow(&Expr::c("$v3 + $v4[1] + $a0 + $s3 + $vcc"), 5).to_string(),
            "$v3[5] + $v4[1] + $a0[5] + $s3 + $vcc"
        );
    }

    #[test]
    fn lanes_that_were_cut_off_are_unknown() {
        let cut = register("v0", "{0x1, 0x0 <repeats 11 times>, 0x2...}");
        assert_eq!([0, 11, 12, 13].map(|lane| cut.word(lane)), [Some(1), Some(0), Some(2), None]);
    }
}
