//! The frameworks whose kernels are written in a Python file, and what each needs to be debugged.

use crate::model::Location;
use regex::Regex;
use std::sync::LazyLock;

static PLAIN_NAME: LazyLock<Regex> = regex!(r"^\w+$");
static OWN_FILE: LazyLock<Regex> = regex!(r"/triton/language/|-packages/(?:triton|numba|numba_cuda)/");

/// CuPy's cache on disk spares it the compile, which is where a kernel's text is learnt.
pub const CUPY_WITHOUT_CACHE: (&str, &str) = ("CUPY_CACHE_IN_MEMORY", "1");
/// Triton passes it to NVIDIA's assembler, and keeps kernels apart by it in its cache.
pub const TRITON_ASSEMBLER_OPTIONS: &str = "PTXAS_OPTIONS";
/// PyTorch cuts tensors out of large blocks, inside which a sanitizer sees no overrun.
pub const PYTORCH_WITHOUT_POOL: (&str, &str) = ("PYTORCH_NO_CUDA_MEMORY_CACHING", "1");

/// By default it has none. On request it gives several rows to one name, floats as integers and `false` for true masks.
pub const TRITONS_VARIABLES: &str = "Triton describes its variables wrongly or not at all";

struct Framework {
    /// A word that a file which uses it has.
    mark: &'static str,
    for_lines: &'static str,
    for_variables: &'static str,
}

const TRITON: Framework = Framework {
    mark: "triton",
    for_lines: "A Triton kernel has code only once it is launched, and none for a line that was optimised away.",
    for_variables: "To see a value in a Triton kernel, use `tl.device_print`, or run it on the host with TRITON_INTERPRET=1.",
};

const KNOWN: [Framework; 4] = [
    TRITON,
    Framework {
        mark: "load_inline",
        for_lines: "Give `load_inline` `extra_cuda_cflags=[\"-lineinfo\"]`, or `[\"-g\"]` on ROCm.",
        for_variables: "To see locals, give `load_inline` `extra_cuda_cflags=[\"-G\"]`, or `[\"-g\", \"-O0\"]` on ROCm.",
    },
    Framework {
        mark: "cupy",
        for_lines: "Give CuPy's kernel `options=(\"-lineinfo\",)`, or `(\"-g\",)` on ROCm.",
        for_variables: "To see locals, give CuPy's kernel `options=(\"-G\",)`, or `(\"-g\", \"-O0\")` on ROCm.",
    },
    Framework {
        mark: "numba",
        for_lines: "Give Numba's `jit` `lineinfo=True`.",
        for_variables: "To see locals, give Numba's `jit` `debug=True, opt=False`.",
    },
];

pub fn is_python(file: &str) -> bool {
    file.ends_with(".py")
}

pub fn is_in_python(location: &Location) -> bool {
    location.file.as_deref().is_some_and(is_python)
}

/// Whether it is in the functions that make up a framework's language, such as `tl.sum`.
pub fn is_built_in(location: &Location) -> bool {
    location.file.as_deref().is_some_and(|file| is_python(file) && OWN_FILE.is_match(file))
}

/// Whether a kernel's function in a Python file is Triton's. Numba mangles its names. With no `text` it is assumed.
///
/// cuda-gdb crashes if it is asked for the compiler of code that has only lines.
pub fn is_triton(function: &str, text: Option<&str>) -> bool {
    PLAIN_NAME.is_match(function) && text.is_none_or(|text| text.contains(TRITON.mark))
}

/// Sentences on why a breakpoint in a Python file found no code.
pub fn lines_advice(text: &str) -> String {
    let own = used_in(text).map(|framework| framework.for_lines);
    ["In a Python file only a kernel's lines can be stopped at."].into_iter().chain(own).collect::<Vec<_>>().join(" ")
}

/// Sentences on how to see the variables of a kernel in a Python file, unless its framework is unknown.
pub fn variables_advice(is_triton: bool, text: &str) -> Option<String> {
    let others = used_in(text).filter(|framework| framework.mark != TRITON.mark);
    let sentences = if is_triton { vec![TRITON.for_variables] } else { others.map(|own| own.for_variables).collect() };
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn used_in(text: &str) -> impl Iterator<Item = Framework> {
    KNOWN.into_iter().filter(move |framework| text.contains(framework.mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_frameworks_kernels_are_not_taken_for_tritons() {
        assert!(is_triton("gather", Some("import triton")) && is_triton("gather", None));
        assert!(!is_triton("stencil", Some("from numba import cuda")));
        assert!(!is_triton("__main__::stencil[abi:v1]", Some("import triton, numba")));
    }

    #[test]
    fn advice_is_for_the_kernels_own_framework() {
        let both = "import triton, cupy";
        assert_eq!(variables_advice(true, both).as_deref(), Some(TRITON.for_variables));
        assert!(variables_advice(false, both).is_some_and(|advice| advice.contains("CuPy") && !advice.contains("tl.")));
        assert_eq!(variables_advice(false, "import warp"), None);
    }
}
