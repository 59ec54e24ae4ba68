//! Buffers in global, shared and private memory.

use super::{Folder, assert_refusals, assert_replies};
use crate::rig::{Rig, assert_has, kernel_frame};
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;

and_on_intel!(at_faults: every_type_in_every_memory_has_its_statistics, a_kernels_buffers_go_to_numpy_and_back);

/// A session of `buffers.cu`, whose console is in the kernel's frame.
struct InKernel(Editor);

impl InKernel {
    fn try_console(&mut self, line: &str) -> Result<String, String> {
        let arguments = json!({"expression": line, "frameId": kernel_frame(&mut self.0).id, "context": "repl"});
        self.0.try_request("evaluate", arguments).map(|body| body["result"].as_str().unwrap().to_owned())
    }

    #[track_caller]
    fn assert_reply(&mut self, line: &str, parts: &[&str]) {
        let reply = self.try_console(line).unwrap_or_else(|why| panic!("{line}: {why}"));
        parts.iter().for_each(|part| assert_has(&reply, part));
    }
}

fn every_type_in_every_memory_has_its_statistics(rig: Rig) {
    let mut kernel = InKernel(rig.fault("buffers"));
    assert_eq!(
        kernel.try_console("stats C,128x64").unwrap(),
        "C: 128x64 f32, 8192 elements\n\
         2 NaNs, the first at [37][5] (element 2373)\n\
         1 infinity at [90][3] (element 5763)\n\
         of the 8189 finite: least 0 at [0][0], greatest 8191 at [127][63], mean 4095.715, 1 zero"
    );
    for name in ["f64", "f16", "bf16", "e4m3", "i8", "i16", "i32", "i64"] {
        let parts = [&format!(": 64 {name},"), "least -4 at [0], greatest 11 at [15], mean 3.5, 4 zeros"];
        kernel.assert_reply(&format!("stats typed.{name},64"), &parts);
    }
    let cases: &[(&str, &[&str])] = &[
        ("typed.e5m2,64", &["64 e5m2", "least -4 at [0], greatest 8 at [12]"]),
        ("typed.u8,64", &["64 u8", "greatest 15 at [15]"]),
        ("typed.u32,64", &["64 u32", "mean 7.5"]),
        ("typed.flags,64", &["64 bool", "least false at [1], greatest true at [0], mean 0.25, 48 zeros"]),
        ("ids,64", &["least 18446744073709551360 at [0], greatest 18446744073709551423 at [63]"]),
        ("quads,2048", &["2048x4 f32", "first at [593][1]"]),
        ("triples,10", &["10x3 f32", "greatest 29 at [9][2]"]),
        ("pairs,32", &["32x2 f16", "greatest 11 at [7][1]"]),
        ("bf_pairs,32", &["32x2 bf16", "greatest 11 at [7][1]"]),
        ("fp8_pairs,32", &["32x2 e4m3", "greatest 11 at [7][1]"]),
        ("colours,16", &["16x4 u8", "greatest 15 at [3][3]"]),
        ("rows,128", &["128x64 f32", "first at [37][5]"]),
        ("untyped,8x8,bf16", &["8x8 bf16", "greatest 11 at [1][7]"]),
        ("table", &["4x8 f32", "least -31 at [3][7]"]),
        ("acc", &["2x3 f32", "least 30 at [0][0], greatest 35 at [1][2]"]),
        ("tile", &["8x16 f32", "1 NaN at [2][9] (element 41)"]),
        ("staged", &["2x4x8 f16", "greatest 11 at [0][1][7]"]),
        ("keys,64", &["64 f16", "mean 3.5"]),
        ("scores,64", &["64 f32", "1 infinity at [21]", "greatest 163 at [63]"]),
        ("smem,64,f16", &["64 f16", "mean 3.5"]),
        ("scores,100000", &["elements unreadable: [", "] to [99999]\n"]),
    ];
    for (buffer, parts) in cases {
        kernel.assert_reply(&format!("stats {buffer}"), parts);
    }
    for (buffer, why) in [
        ("missing,16", "Cannot read memory at 0x0"),
        ("C", "The length of `C` is unknown"),
        ("particles,16", "holds `Particle`, which is no type of number"),
        ("tile,9x16", "has only 8x16 float"),
    ] {
        assert_has(kernel.try_console(&format!("stats {buffer}")).unwrap_err(), why);
    }
    assert_has(kernel.0.console("stats tile"), "1 NaN at [2][9]");
    assert_has(kernel.0.console("stats C,4"), "mean 1.5, 1 zero\n`C` was found in the caller `buffers");

    let frame = kernel_frame(&mut kernel.0);
    let watch = kernel.0.watch(&frame, "typed.bf16,2x4x8");
    assert_has(&watch.value, "{{{-4, -3, -2, -1, 0, 1, 2, 3}, {4, 5, 6, 7, 8, 9, 10, 11}, ...}, ...}");
    let element = [1, 3].into_iter().fold(watch, |row, index| kernel.0.children(&row).swap_remove(index));
    assert_eq!(kernel.0.children(&element)[6].value, "10");
}

fn a_kernels_buffers_go_to_numpy_and_back(rig: Rig) {
    let folder = Folder::new();
    let mut kernel = InKernel(rig.fault_with("buffers", json!({"cwd": folder.path()})).0);
    for line in ["save c.npy C,128x64", "save tile.npy tile", "save scores.npy scores,64", "save b.npy typed.bf16,8x8"]
    {
        kernel.assert_reply(line, &["Saved"]);
    }
    let told = folder.python(
        "c, tile, scores, b = (np.load(name + '.npy') for name in ['c', 'tile', 'scores', 'b'])
print(c.shape, c.dtype, np.argwhere(~np.isfinite(c)).tolist(), tile.shape, tile[7, 15], scores[20:22], b.dtype, b[1, 7])
ref = np.arange(8192, dtype='f4').reshape(128, 64)
ref[3, 1] += 0.5
ref[100, 2] -= 8
np.save('ref.npy', ref)
print((~np.isclose(c, ref)).sum())",
    );
    assert_eq!(told, "(128, 64) float32 [[37, 5], [37, 21], [90, 3]] (8, 16) 63.5 [120. -inf] float32 11.0\n5");
    assert_eq!(
        kernel.try_console("compare ref.npy C").unwrap(),
        "C: 5 of 8192 elements differ from ref.npy (128x64 f32, rtol 0.00001, atol 1e-8)\n\
         first at [3][1] (element 193): 193, expected 193.5, off by 0.5\n\
         worst at [100][2] (element 6402): 6402, expected 6394, off by 8\n\
         3 with a NaN or an infinity, the first at [37][5] (element 2373): NaN, expected 2373"
    );
    kernel.assert_reply("compare ref.npy C atol 1", &["4 of 8192"]);
    kernel.assert_reply("compare scores.npy scores", &["0 of 64 elements differ"]);
    kernel.assert_reply("compare b.npy typed.bf16", &["0 of 64 elements differ"]);
    kernel.assert_reply("compare tile.npy tile", &["1 of 128 elements differs", "1 with a NaN on both sides"]);
}

#[test]
fn one_nan_among_sixteen_million_is_found_in_a_dump() {
    let mut editor = Rig::Dump.fault("matrix");
    assert_replies(
        &mut editor,
        &[
            ("stats M,4096x4096", &["1 NaN at [3000][1234] (element 12289234)", "least -127 at [0][4064]"]),
            ("stats V,600000", &["75712 elements unreadable: [524288] to [599999]\n"]),
        ],
    );
    assert_refusals(&mut editor, &[("stats 0x1000,16,f32", "the dump does not hold it")]);
}

#[test]
fn a_dump_without_global_memory_gives_no_zeros() {
    let dump = tools::unpack(tools::repo_root().join("tests/cores/optimised/triton-oob.nvcore.xz"));
    let mut editor = Rig::Dump.fault_with("halt", json!({"coreDumpPath": dump})).0;
    assert_refusals(&mut editor, &[("stats 0x7f36c0a00000,65536,f32", "the dump does not hold it")]);
}
