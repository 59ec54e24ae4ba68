//! Random programs, run by a reference that shares nothing with the crate. An address may be lost, but is never wrong.

mod common;

use common::{explained, lane};
use gpusan_machine_code::{InstructionSet, Register};
use proptest::prelude::*;

const REGISTERS: usize = 5;
const BASE: u64 = 0x7f12_fffe_0000;

/// Its text, with `D`, `A`, `B` and `C` for registers, and what it computes.
type Operation = (&'static str, fn(u32, u32, u32) -> u32);

struct Machine {
    set: InstructionSet,
    file: &'static str,
    /// Leaves the thread's id in register 0, and puts the base where `load` wants it.
    entry: &'static [&'static str],
    constant: fn(usize, u32) -> String,
    /// Loads `base[(int)A]`, over both words of its address.
    load: &'static [&'static str],
    /// The first is not modelled.
    operations: &'static [Operation],
}

fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

const SASS: Machine = Machine {
    set: InstructionSet::Sass,
    file: "R",
    entry: &["S2R R0,SR_TID.X", "UMOV UR4,0xfffe0000", "UMOV UR5,0x7f12"],
    constant: |to, value| format!("MOV R{to},{value:#x}"),
    load: &[
        "SHF.R.S32.HI R11,RZ,0x1f,{A}",
        "LEA R10,P0,{A},UR4,0x2",
        "LEA.HI.X R11,{A},UR5,R11,0x2,P0",
        "LDG.E.64 R10,[R10.64]",
    ],
    operations: &[
        ("BREV {D},{A}", |a, _, _| a.reverse_bits()),
        ("IADD3 {D},{A},-{B},{C}", |a, b, c| a.wrapping_sub(b).wrapping_add(c)),
        ("IMAD {D},{A},{B},{C}", |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        ("IMAD.SHL.U32 {D},{A},0x8,RZ", |a, _, _| a << 3),
        ("IMAD.HI.U32 {D},{A},{B},RZ", |a, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        ("IMAD.HI {D},{A},{B},RZ", |a, b, _| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32),
        ("VIADD {D},{A},0xffffff80", |a, _, _| a.wrapping_sub(128)),
        ("LEA {D},{A},{B},0x7", |a, b, _| (a << 7).wrapping_add(b)),
        ("LEA.HI {D},{A},{B},{C},0x5", |a, b, c| ((pair(a, c) << 5 >> 32) as u32).wrapping_add(b)),
        ("LOP3.LUT {D},{A},{B},{C},0xe8,!PT", |a, b, c| a & b | a & c | b & c),
        ("LOP3.LUT {D},{A},{B},{C},0x96,!PT", |a, b, c| a ^ b ^ c),
        ("LOP3.LUT {D},{A},0xff0,{C},0xea,!PT", |a, _, c| a & 0xff0 | c),
        ("SHF.R.S32.HI {D},RZ,0x3,{A}", |a, _, _| (a as i32 >> 3) as u32),
        ("SHF.R.U32.HI {D},RZ,{B},{A}", |a, b, _| a.checked_shr(b).unwrap_or(0)),
        ("SHF.L.W.U32.HI {D},{A},{B},{C}", |a, b, c| (pair(a, c) << (b % 32) >> 32) as u32),
        ("PRMT {D},{A},0x9104,{B}", |a, b, _| b & 0xff | (a & 0xffff) << 8 | ((a as i16 >> 15) as u32) << 24),
        ("SGXT {D},{A},0xc", |a, _, _| ((a as i32) << 20 >> 20) as u32),
        ("IABS {D},{A}", |a, _, _| (a as i32).unsigned_abs()),
        ("VIMNMX {D},{A},{B},PT", |a, b, _| (a as i32).min(b as i32) as u32),
        ("IMNMX.U32 {D},{A},{B},!PT", |a, b, _| a.max(b)),
        ("ISETP.GE.AND P1,PT,{A},{B},PT;SEL {D},{A},{C},!P1", |a, b, c| if (a as i32) < b as i32 { a } else { c }),
    ],
};

const AMDGCN: Machine = Machine {
    set: InstructionSet::Amdgcn(64),
    file: "v",
    entry: &["s_mov_b32 s4, 0xfffe0000", "v_mov_b32_e32 v12, 0x7f12"],
    constant: |to, value| format!("v_mov_b32_e32 v{to}, {value:#x}"),
    load: &[
        "v_mov_b32_e32 v10, {A}",
        "v_ashrrev_i32_e32 v11, 31, v10",
        "v_lshlrev_b64 v[10:11], 2, v[10:11]",
        "v_add_co_u32_e32 v10, vcc, s4, v10",
        "v_addc_co_u32_e32 v11, vcc, v12, v11, vcc",
        "global_load_dwordx2 v[10:11], v[10:11], off",
    ],
    operations: &[
        ("v_bfrev_b32_e32 {D}, {A}", |a, _, _| a.reverse_bits()),
        ("v_add3_u32 {D}, {A}, {B}, {C}", |a, b, c| a.wrapping_add(b).wrapping_add(c)),
        ("v_subrev_u32_e32 {D}, {A}, {B}", |a, b, _| b.wrapping_sub(a)),
        ("v_mul_lo_u32 {D}, {A}, {B}", |a, b, _| a.wrapping_mul(b)),
        ("v_mul_hi_i32 {D}, {A}, {B}", |a, b, _| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32),
        ("v_mad_u32_u24 {D}, {A}, {B}, {C}", |a, b, c| (a % (1 << 24)).wrapping_mul(b % (1 << 24)).wrapping_add(c)),
        ("v_lshl_add_u32 {D}, {A}, {B}, {C}", |a, b, c| a.wrapping_shl(b).wrapping_add(c)),
        ("v_add_lshl_u32 {D}, {A}, {B}, 2", |a, b, _| a.wrapping_add(b) << 2),
        ("v_lshrrev_b32_e32 {D}, {A}, {B}", |a, b, _| b.wrapping_shr(a)),
        ("v_and_or_b32 {D}, {A}, {B}, {C}", |a, b, c| a & b | c),
        ("v_xad_u32 {D}, {A}, -1, {C}", |a, _, c| (!a).wrapping_add(c)),
        ("v_bfe_u32 {D}, {A}, 10, 10", |a, _, _| a >> 10 & 0x3ff),
        ("v_bfe_i32 {D}, {A}, 4, 8", |a, _, _| (a >> 4) as i8 as u32),
        ("v_alignbit_b32 {D}, {A}, {B}, {C}", |a, b, c| (pair(b, a) >> (c % 32)) as u32),
        ("v_max_i32_e32 {D}, {A}, {B}", |a, b, _| (a as i32).max(b as i32) as u32),
        ("v_cmp_lt_u32_e32 vcc, {A}, {B};v_cndmask_b32_e32 {D}, {A}, {C}, vcc", |a, b, c| if a < b { c } else { a }),
    ],
};

/// An operation, and its registers `D`, `A`, `B` and `C`.
type Step = (prop::sample::Index, [usize; 4]);

fn steps() -> impl Strategy<Value = Vec<Step>> {
    prop::collection::vec((any::<prop::sample::Index>(), prop::array::uniform4(0..REGISTERS)), 0..8)
}

fn check(machine: &Machine, id: u32, constants: [u32; REGISTERS - 1], before: &[Step], index: usize, after: &[Step]) {
    let mut listing = Vec::from_iter(machine.entry.iter().map(|line| line.to_string()));
    listing.extend((1..).zip(constants).map(|(to, value)| (machine.constant)(to, value)));
    let (mut registers, mut is_modelled) = ([&[id][..], &constants].concat(), true);
    let spelt = |text: &str, own: [usize; 4]| {
        let names = ["{D}", "{A}", "{B}", "{C}"].into_iter().zip(own);
        names.fold(text.to_owned(), |text, (name, number)| text.replace(name, &format!("{}{number}", machine.file)))
    };
    let run = |(choice, own @ [d, a, b, c]): &Step, listing: &mut Vec<String>, registers: &mut [u32]| {
        let (text, compute) = choice.get(machine.operations);
        listing.extend(spelt(text, *own).split(';').map(str::to_owned));
        registers[*d] = compute(registers[*a], registers[*b], registers[*c]);
    };
    for step in before {
        is_modelled &= step.0.index(machine.operations.len()) > 0;
        run(step, &mut listing, &mut registers);
    }
    let address = BASE.wrapping_add_signed(4 * i64::from(registers[index] as i32));
    listing.extend(machine.load.iter().map(|text| spelt(text, [index; 4])));
    let load = listing.len() - 1;
    after.iter().for_each(|step| run(step, &mut listing, &mut registers));
    listing.push(machine.entry[0].into());

    let mut own = lane(id, listing.len() - 1);
    own.registers
        .extend((0..).map(Register::Vector).zip(registers).chain([10, 11].map(|own| (Register::Vector(own), 0))));
    let found = explained(machine.set, &listing, load, vec![own], |_| None).addresses;
    let [(_, found)] = found[..] else { panic!("{found:?} in {listing:#?}") };
    let is_intact = after.iter().all(|(_, [d, ..])| *d != index);
    if found.is_some() || is_modelled || is_intact {
        assert_eq!(found.map(|own| own.offset), Some(address), "{listing:#?}");
    }
}

fn word() -> impl Strategy<Value = u32> {
    prop_oneof![any::<u32>(), 0..40u32, (-40..0i32).prop_map(|small| small as u32)]
}

proptest! {
    #[test]
    fn sass(id in 0..32u32, constants in prop::array::uniform4(word()), before in steps(), index in 0..REGISTERS, after in steps()) {
        check(&SASS, id, constants, &before, index, &after);
    }

    #[test]
    fn amdgcn(id in 0..64u32, constants in prop::array::uniform4(word()), before in steps(), index in 0..REGISTERS, after in steps()) {
        check(&AMDGCN, id, constants, &before, index, &after);
    }
}
