//! What `save` writes and what `compare` reads.

use super::{Folder, assert_refusals, assert_replies};
use crate::rig::assert_has;
use gpusan_dap_tests::tools;
use serde_json::json;

/// Each type, with NumPy's name for it or that of ml_dtypes.
const TYPES: [(&str, &str); 20] = [
    ("i8", "np.int8"),
    ("i16", "np.int16"),
    ("i32", "np.int32"),
    ("i64", "np.int64"),
    ("u8", "np.uint8"),
    ("u16", "np.uint16"),
    ("u32", "np.uint32"),
    ("u64", "np.uint64"),
    ("f16", "np.float16"),
    ("f32", "np.float32"),
    ("f64", "np.float64"),
    ("bf16", "ml.bfloat16"),
    ("e4m3", "ml.float8_e4m3fn"),
    ("e5m2", "ml.float8_e5m2"),
    ("e4m3fnuz", "ml.float8_e4m3fnuz"),
    ("e5m2fnuz", "ml.float8_e5m2fnuz"),
    ("e8m0", "ml.float8_e8m0fnu"),
    ("e2m1", "ml.float4_e2m1fn"),
    ("e2m3", "ml.float6_e2m3fn"),
    ("e3m2", "ml.float6_e3m2fn"),
];

#[test]
fn every_type_is_saved_as_numpy_reads_it_and_compared_as_numpy_writes_it() {
    let folder = Folder::new();
    let mut editor = folder.on_host(&tools::gdb(), json!({}));
    // The smallest floats use only a byte's low bits.
    let source = |name| match name {
        "e2m1" => "bytes,16,e2m1".to_owned(),
        "e2m3" | "e3m2" => format!("bytes,64,{name}"),
        _ => format!("bytes,{name}"),
    };
    for (name, _) in TYPES {
        editor.console(&format!("save {name}.npy {}", source(name)));
        editor.console(&format!("save {name}.safetensors {}", source(name)));
    }
    editor.console("save packed.npy bytes,e2m1x2");
    let types = TYPES.map(|(name, numpy)| format!("'{name}': {numpy}")).join(", ");
    let nans = folder.python(&format!(
        "import ml_dtypes as ml, safetensors
raw = np.arange(256, dtype='u1')
for name, dtype in {{{types}}}.items():
    expected = raw[:{{'e2m1': 16, 'e2m3': 64, 'e3m2': 64}}.get(name, 256)].view(dtype)
    saved = np.load(name + '.npy')
    assert saved.dtype == (dtype if dtype.__module__ == 'numpy' else 'f4'), name
    assert np.array_equal(saved, expected.astype(saved.dtype), equal_nan=True), name
    [(key, tensor)] = safetensors.deserialize(open(name + '.safetensors', 'rb').read())
    assert key == 'bytes' and tensor['shape'] == list(expected.shape), name
    assert tensor['data'] == (saved if tensor['dtype'] == 'F32' else expected).tobytes(), name
    np.save(name + '-own.npy', expected)
    print(np.isnan(saved).sum())
halves = np.stack([raw & 15, raw >> 4], 1).view(ml.float4_e2m1fn)
assert np.array_equal(np.load('packed.npy'), halves.astype('f4'))"
    ));
    assert_eq!(nans.lines().count(), TYPES.len());
    for ((name, _), nans) in TYPES.into_iter().zip(nans.lines()) {
        for file in [format!("{name}.npy"), format!("{name}-own.npy"), format!("{name}.safetensors")] {
            assert_has(editor.console(&format!("compare {file} {}", source(name))), &format!("bytes: {nans} of "));
        }
    }
}

#[test]
fn references_are_read_as_people_save_them() {
    let folder = Folder::new();
    let mut editor = folder.on_host(&tools::gdb(), json!({}));
    folder.python(
        "from safetensors.numpy import save_file
ref = np.arange(48, dtype='f4').reshape(6, 8)
ref[4, 1] = 7
np.save('fortran.npy', np.asfortranarray(ref))
np.save('big endian.npy', ref.astype('>f4'))
np.lib.format.write_array(open('version3.npy', 'wb'), ref, (3, 0))
np.savez('several.npz', other=ref[0], matrix=ref)
np.savez_compressed('packed.npz', ref)
save_file({'a': ref[0], 'layer.0:out': ref, 'matrix': ref}, 'several.safetensors', {'format': 'pt'})
np.save('strided.npy', ref[:, 1::2].T)
np.save('cube.npy', np.full((2, 3, 4), 0.5))
np.save('waves.npy', np.array([1 - 1j, 2 - 3j], 'c8'))
np.save('ids.npy', np.array([2 ** 60, -5]))
np.save('ones.npy', np.ones(65536, 'f4'))",
    );
    for file in [
        "fortran.npy",
        "'big endian.npy'",
        "version3.npy",
        "several.npz",
        "several.npz:matrix",
        "packed.npz",
        "several.safetensors",
        "several.safetensors:layer.0:out",
    ] {
        let parts = ["2 of 48 elements differ", "worst at [4][1] (element 33): 33, expected 7, off by 26"];
        assert_replies(&mut editor, &[(&format!("compare {file} matrix"), &parts)]);
    }
    assert_replies(
        &mut editor,
        &[
            ("compare strided.npy odd_columns_transposed", &["2 of 24", "first at [0][4]: 33, expected 7"]),
            ("compare fortran.npy (void *)flat", &["2 of 48"]),
            ("compare cube.npy values", &["0 of 24", "2x3x4 f64"]),
            ("compare waves.npy waves", &["1 of 4", "-2, expected -3"]),
            ("compare ids.npy ids", &["0 of 2", "largest difference at [0]: 1152921504606846977"]),
            ("compare ids.npy ids rtol 0 atol 0", &["1 of 2", "off by 1"]),
            ("compare ones.npy holed", &["0 of 27648 readable elements differ", "37888 elements unreadable"]),
        ],
    );
}

#[test]
fn the_verdict_at_the_edge_of_the_tolerance_is_numpys() {
    let folder = Folder::new();
    let mut editor = folder.on_host(&tools::gdb(), json!({}));
    let counts = folder.python(
        "import warnings
warnings.simplefilter('ignore')
for name in ['f2', 'f4', 'f8']:
    own = np.arange(256, dtype='u1').view(name)
    for factor in [1.01, 1 / 0.99, 1 / 1.01]:
        ref = (own.astype('f8') * factor).astype(name)
        np.save(f'{name}-{factor}.npy', ref)
        print(f'{name}-{factor}.npy bytes,f{8 * own.itemsize} rtol 0.01 atol 0', (~np.isclose(own, ref, 0.01, 0)).sum())",
    );
    assert_eq!(counts.lines().count(), 9);
    for (arguments, count) in counts.lines().filter_map(|line| line.rsplit_once(' ')) {
        assert_has(editor.console(&format!("compare {arguments}")), &format!("bytes: {count} of "));
    }
}

#[test]
fn a_reference_that_does_not_fit_is_refused_with_the_reason() {
    let folder = Folder::new();
    let mut editor = folder.on_host(&tools::gdb(), json!({}));
    folder.python(
        "import os, zipfile
from safetensors.numpy import save_file
ref = np.zeros((6, 8), 'f4')
np.save('ref.npy', ref)
np.save('turned.npy', ref.T)
np.save('double.npy', ref.astype('f8'))
np.save('objects.npy', np.array([{}]))
np.save('records.npy', np.zeros(2, 'i4,f4'))
np.savez('two.npz', a=ref, b=ref)
save_file({'a': ref, 'b': ref}, 'two.safetensors')
for name, cuts in [('ref.npy', [0, 40, 200]), ('two.safetensors', [20, 400]), ('two.npz', [300])]:
    for cut in cuts:
        open(f'{cut}-{name}', 'wb').write(open(name, 'rb').read()[:cut])
open('vast.npy', 'wb').write(open('ref.npy', 'rb').read().replace(b'(6, 8), }' + b' ' * 22, b'(999999999999, 999999999999), }'))
zipfile.ZipFile('ref.pt', 'w').writestr('ref/data.pkl', '')
np.savetxt('text.npy', ref)
os.mkfifo('fifo.npy')",
    );
    assert_refusals(
        &mut editor,
        &[
            ("compare turned.npy matrix", "turned.npy is 8x6 f32, but `matrix` is 6x8 f32"),
            ("compare ref.npy flat,48", "ref.npy is 6x8 f32, but `flat` is 48 f32"),
            ("compare double.npy flat", "double.npy is 6x8 f64, but `flat` holds f32"),
            ("compare double.npy values", "double.npy is 6x8 f64, but `values` is 24 f64"),
            ("compare objects.npy flat", "of NumPy's `|O`"),
            ("compare records.npy flat", "records, not numbers"),
            ("compare two.npz flat", "FILE:NAME. They are a, b"),
            ("compare two.safetensors:c flat", "no tensor `c`, only a, b"),
            ("compare 0-ref.npy flat", "it is empty"),
            ("compare 40-ref.npy flat", "cut short, inside its header"),
            ("compare 200-ref.npy flat", "cut short: 6x8 f32 needs 320 bytes, and it has 200"),
            ("compare 20-two.safetensors flat", "cut short, inside its header"),
            ("compare 400-two.safetensors:b flat", "cut short: 6x8 f32 needs"),
            ("compare 300-two.npz flat", "cut short or damaged"),
            ("compare vast.npy flat", "its header is damaged"),
            ("compare ref.pt flat", "PyTorch's own format"),
            ("compare text.npy flat", "not a .npy, .npz or .safetensors file"),
            ("compare fifo.npy flat", "it is a FIFO"),
            ("compare absent.npy flat", "No such file"),
            ("compare ref.npy flat rtol much", "`rtol` takes a number"),
            ("compare ref.npy", "Usage: compare"),
        ],
    );
}

#[test]
fn a_file_is_overwritten_only_when_asked_and_only_by_a_whole_one() {
    let folder = Folder::new();
    let mut editor = folder.on_host(&tools::gdb(), json!({}));
    let kept = folder.path().join("kept.npy");
    std::fs::write(&kept, "precious").unwrap();
    std::os::unix::fs::symlink("kept.npy", folder.path().join("link.npy")).unwrap();
    std::fs::create_dir(folder.path().join("folder.npy")).unwrap();
    assert_refusals(
        &mut editor,
        &[
            ("save kept.npy matrix", "exists already. `save -f` overwrites it."),
            ("save -f kept.npy holed,65536", "Nothing was saved, as `holed` has 37888 elements unreadable"),
            ("save new.npy holed,65536", "Nothing was saved"),
            ("save -f folder.npy matrix", "it is a folder"),
            ("save absent/new.npy matrix", "its folder does not exist"),
            ("save new.txt matrix", "must end in .npy or .safetensors"),
        ],
    );
    assert_eq!(std::fs::read_to_string(&kept).unwrap(), "precious");
    editor.console("save -f link.npy odd_columns_transposed");
    editor.console("save \"$(touch x) y.npy\" none");
    assert_eq!(folder.names(), ["$(touch x) y.npy", "folder.npy", "kept.npy", "link.npy"]);
    let told = folder.python("print(np.load('kept.npy')[3].tolist(), np.load('$(touch x) y.npy').shape)");
    assert_eq!(told, "[7.0, 15.0, 23.0, 31.0, 39.0, 47.0] (0,)");
}
