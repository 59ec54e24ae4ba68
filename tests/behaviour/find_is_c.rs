//! `find` gives the lanes that a C++ compiler does, for random conditions on the `numbers` dump.

use crate::rig::*;
use gpusan_dap_tests::tools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regex::Regex;
use std::process::Command;

const CONDITIONS: usize = 120;

/// The kernel's variables as the host can declare them. A half is a `float` in arithmetic.
const VARIABLES: &str = "
    struct { unsigned x; } threadIdx = {unsigned(tid)};
    struct { unsigned char x, w; } colour = {(unsigned char)tid, 255};
    float h = 0.5f * tid, ratio = tid == 4 || tid == 20 ? NAN : tid - 3.0f;
    unsigned long long wide = 0x100000000ull + tid;
    char letter = 'a' + tid % 2;
    enum Phase { Load, Reduce } phase = tid == 7 ? Reduce : Load;
    int total = 77;";

const INTEGERS: [&str; 18] = [
    "tid",
    "threadIdx.x",
    "colour.x",
    "colour.w",
    "wide",
    "(tid > 20)",
    "letter",
    "phase",
    "total",
    "Reduce",
    "0",
    "3",
    "-7",
    "16u",
    "0xffffffff",
    "2147483648",
    "5L",
    "'b'",
];
const FLOATS: [&str; 7] = ["h", "ratio", "0.1f", "0.1", "2.5", "-1.0f", "16777217.0"];
const COMPARISONS: [&str; 6] = ["<", "<=", "==", "!=", ">", ">="];

fn one_of(words: &'static [&'static str]) -> impl Strategy<Value = String> + Clone {
    select(words).prop_map(str::to_owned)
}

fn joined(
    left: impl Strategy<Value = String>,
    operators: &'static [&'static str],
    right: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    (left, select(operators), right).prop_map(|(left, operator, right)| format!("({left} {operator} {right})"))
}

fn applied(functions: &'static [&'static str], to: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    (select(functions), to).prop_map(|(function, operand)| format!("{function}({operand})"))
}

fn choice(branch: BoxedStrategy<String>) -> impl Strategy<Value = String> {
    (one_of(&["tid % 2", "tid > 9"]), branch.clone(), branch)
        .prop_map(|(test, yes, no)| format!("({test} ? {yes} : {no})"))
}

/// None is undefined: divisors and shifts are small constants, and signed numbers wrap.
fn integer() -> BoxedStrategy<String> {
    let casts = &["-", "~", "!", "(char)", "(unsigned char)", "(short)", "(unsigned)", "(long)", "(bool)"];
    let nested = |inner: BoxedStrategy<String>| {
        prop_oneof![
            3 => joined(inner.clone(), &["+", "-", "*", "&", "|", "^", "<", "==", "&&"], inner.clone()),
            1 => joined(inner.clone(), &["/", "%", "<<", ">>"], one_of(&["1", "3", "5u", "7L"])),
            1 => applied(casts, inner.clone()),
            1 => choice(inner),
        ]
    };
    one_of(&INTEGERS).prop_recursive(2, 6, 2, nested).boxed()
}

fn number() -> BoxedStrategy<String> {
    let nested = |inner: BoxedStrategy<String>| {
        prop_oneof![
            3 => joined(inner.clone(), &["+", "-", "*"], inner.clone()),
            1 => joined(inner.clone(), &["/"], one_of(&["3.0f", "ratio", "0.7"])),
            1 => applied(&["(float)", "(double)", "-", "fabs"], inner.clone()),
            1 => choice(inner),
        ]
    };
    prop_oneof![integer(), one_of(&FLOATS)].prop_recursive(2, 4, 2, nested).boxed()
}

fn condition() -> impl Strategy<Value = String> {
    prop_oneof![
        3 => joined(integer(), &COMPARISONS, integer()),
        3 => joined(number(), &COMPARISONS, number()),
        1 => applied(&["isnan", "isinf", "!"], joined(number(), &["/"], one_of(&["ratio"]))),
    ]
}

/// For each condition, the lanes in which the compiler makes it true.
fn compiled(conditions: &[String]) -> Vec<Vec<u32>> {
    let test = |condition: &String| {
        format!(
            "for (int tid = 0; tid < 32; tid++) {{ {VARIABLES}\n putchar(({condition}) ? '1' : '0'); }} puts(\"\");\n"
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let (source, body) = (folder.path().join("oracle.cpp"), conditions.iter().map(test).collect::<String>());
    let heading = "#include <cmath>\n#include <cstdio>\nusing namespace std;";
    std::fs::write(&source, format!("{heading}\nint main() {{\n{body}}}\n")).unwrap();
    let output = Command::new(tools::compile(&source, &["-w", "-fwrapv", "-fsigned-char"])).output().unwrap();
    let lanes = |line: &str| (0..).zip(line.chars()).filter(|(_, bit)| *bit == '1').map(|(lane, _)| lane).collect();
    String::from_utf8(output.stdout).unwrap().lines().map(lanes).collect()
}

#[test]
fn random_conditions_match_the_compilers_lanes() {
    let mut config = Config::default();
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let (mut runner, strategy) = (TestRunner::new(config), condition());
    let conditions: Vec<_> = (0..CONDITIONS).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    let (expected, item) = (compiled(&conditions), Regex::new(r"item \((\d+),").unwrap());
    assert_eq!(expected.len(), CONDITIONS);
    let mut editor = Rig::Dump.fault("numbers");
    for (condition, expected) in conditions.iter().zip(expected) {
        // `total` makes every lane use the kernel's frame, and `$pc` leaves every lane to the debugger.
        for condition in [format!("total && {condition}"), format!("$pc && total && {condition}")] {
            let reply = editor.console(&format!("find all {condition}"));
            let found: Vec<u32> = item.captures_iter(&reply).map(|item| item[1].parse().unwrap()).collect();
            assert!(found == expected && !reply.contains("could not"), "{condition}\nshould be {expected:?}\n{reply}");
        }
    }
}
