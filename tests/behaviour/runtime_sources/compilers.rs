//! The real HIPRTC and NVRTC, which compile with no GPU. Plain gdb reads a code object's lines, but cannot run it.

use super::{Home, assert_ends, bound_line, break_on_function, read};
use crate::rig::{assert_has, host_source};
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};
use std::path::PathBuf;

const STRAY: &str = "jit-hip-amdgcn-amd-amdhsa-gfx90a.s";

struct Compile {
    home: Home,
    kernel: PathBuf,
    header: PathBuf,
    prefix: &'static str,
    directory: &'static str,
    options: &'static str,
    sources: &'static [&'static str],
}

impl Compile {
    fn hiprtc() -> Self {
        let home = Home::new();
        let copy = |name| home.write(name, &read(tools::repo_root().join("tests/kernels/hiprtc").join(name)));
        let (kernel, header) = (copy("tile_sum.hip"), copy("scale.h"));
        home.write("other.hip", &read(&kernel).replace("0.5f", "0.25f"));
        let options = "-O0 --offload-arch=gfx90a";
        Self { home, kernel, header, prefix: "hiprtc", directory: ".", options, sources: &["tile_sum.hip"] }
    }

    fn launch(&self, mut configuration: Value) -> Editor {
        let library = if self.prefix == "nvrtc" { tools::nvrtc() } else { tools::hiprtc() };
        let first = json!([library, self.prefix, self.home.path("code"), self.directory, self.header, self.options]);
        let sources = self.sources.iter().map(|name| json!(self.home.path("work").join(name)));
        configuration["args"] = first.as_array().unwrap().iter().cloned().chain(sources).collect();
        configuration["program"] = json!(tools::compile(host_source("jit/compile.cpp"), &["-ldl"]));
        configuration["miDebuggerPath"] = json!(tools::gdb());
        self.home.launch(configuration)
    }

    /// Runs until everything is compiled, with breakpoints on some lines of the kernel.
    fn run(&self, configuration: Value, lines: &[i64]) -> (Editor, Vec<Value>) {
        let mut editor = self.launch(configuration);
        let breakpoints = editor.break_at(&self.kernel, lines);
        break_on_function(&mut editor, "compiled");
        editor.go();
        assert_eq!(editor.stopped()["reason"], "function breakpoint");
        (editor, breakpoints)
    }

    /// Does what ROCgdb does when the runtime loads a code object.
    fn load(&self, editor: &mut Editor, number: u32) {
        let object = self.home.path(&format!("code{number}"));
        editor.console(&format!("-exec add-symbol-file {} -o {:#x}", object.display(), (number + 1) << 24));
    }

    fn has_saved(&self) -> bool {
        self.home.names_in("tmp").iter().any(|name| name.starts_with("comgr-"))
    }
}

#[test]
fn hiprtc_needs_no_settings_and_leaves_nothing_behind() {
    let compile = Compile::hiprtc();
    std::fs::create_dir_all(compile.home.path("tmp/comgr-anothers/input")).unwrap();
    let (mut editor, breakpoints) = compile.run(json!({}), &[13]);
    assert_has(editor.output("console"), "AMD_COMGR_SAVE_TEMPS=1 HIPRTC_COMPILE_OPTIONS_APPEND=-g AMD_COMGR_CACHE=0");
    assert!(compile.home.path("work").join(STRAY).exists() && compile.home.names_in("tmp").len() > 1);
    let in_header = editor.break_at(&compile.header, &[2]).remove(0);
    compile.load(&mut editor, 0);
    assert_eq!([bound_line(&mut editor, &breakpoints[0]), bound_line(&mut editor, &in_header)], [13, 2]);
    compile.home.write("jit.s", "The user's own.");
    editor.disconnect();
    assert_eq!(compile.home.names_in("work"), ["jit.s", "other.hip", "scale.h", "tile_sum.hip"]);
    assert_eq!(compile.home.names_in("tmp"), ["comgr-anothers"]);
}

#[test]
fn hiprtc_is_left_alone_unless_a_breakpoint_waits_and_its_source_is_still_found() {
    let compile = Compile { options: "-g -O0 --offload-arch=gfx90a", ..Compile::hiprtc() };
    let (mut editor, _) = compile.run(json!({}), &[]);
    assert!(!compile.has_saved() && !editor.output("console").contains("COMGR"));
    compile.load(&mut editor, 0);
    let set = editor.request("setFunctionBreakpoints", json!({"breakpoints": [{"name": "tile_sum"}]}));
    let bound = &set["breakpoints"][0];
    assert_eq!((&bound["source"]["path"], &bound["line"]), (&json!(compile.kernel), &json!(6)));
}

#[test]
fn two_hiprtc_sources_of_one_name_stay_distinct() {
    let compile = Compile { sources: &["other.hip", "tile_sum.hip"], ..Compile::hiprtc() };
    let (mut editor, _) = compile.run(json!({"env": {"AMD_COMGR_SAVE_TEMPS": "0"}}), &[13]);
    assert!(!compile.has_saved());
    let other = compile.home.path("work/other.hip");
    compile.load(&mut editor, 0);
    assert_eq!([&other, &compile.kernel].map(|file| editor.break_at(file, &[8])[0]["verified"] == true), [true, false]);
    compile.load(&mut editor, 1);
    assert_eq!(editor.break_at(&compile.kernel, &[10])[0]["verified"], true);
}

#[test]
fn the_key_decides_and_the_users_own_files_stay() {
    let compile = Compile::hiprtc();
    let (editor, _) = compile.run(json!({"runtimeSources": false}), &[13]);
    assert!(!compile.has_saved());
    drop(editor);
    let (mut editor, _) = compile.run(json!({"runtimeSources": "true"}), &[]);
    assert!(compile.has_saved());
    editor.resume("continue");
    assert_ends(&mut editor);
    assert!(!compile.has_saved());
    compile.run(json!({"env": {"AMD_COMGR_SAVE_TEMPS": "1"}}), &[13]).0.disconnect();
    assert!(compile.has_saved() && compile.home.path("work").join(STRAY).exists());
}

#[test]
fn saving_neither_fails_a_compile_nor_overwrites_a_file() {
    // Not even root can write there.
    let compile = Compile { directory: "/proc", ..Compile::hiprtc() };
    let (mut editor, breakpoints) = compile.run(json!({}), &[13]);
    compile.load(&mut editor, 0);
    assert_eq!(bound_line(&mut editor, &breakpoints[0]), 13);

    let compile = Compile::hiprtc();
    let earlier = compile.home.write(STRAY, "The user's own.");
    compile.run(json!({}), &[13]).0.disconnect();
    assert_eq!(read(earlier), "The user's own.");
}

#[test]
fn a_breakpoint_on_the_compilers_own_function_hides_nothing_and_is_not_hidden() {
    let compile =
        Compile { prefix: "nvrtc", options: "-G", sources: &["other.hip", "tile_sum.hip"], ..Compile::hiprtc() };
    let mut editor = compile.launch(json!({"runtimeSources": true}));
    break_on_function(&mut editor, "nvrtcCreateProgram");
    editor.go();
    editor.stopped();
    // Set anew, it is younger than the adapter's own.
    break_on_function(&mut editor, "compiled");
    break_on_function(&mut editor, "nvrtcCreateProgram");
    assert_eq!(editor.step("continue")["reason"], "function breakpoint");
    editor.resume("continue");
    assert_ends(&mut editor);
    assert_has(read(compile.home.path("code1")), "jit~2.cu");
}

#[test]
fn nvrtc_gets_a_second_name_only_for_a_second_text_that_is_awaited() {
    let sources = &["other.hip", "tile_sum.hip", "other.hip"];
    let compile = Compile { prefix: "nvrtc", options: "-G", sources, ..Compile::hiprtc() };
    let is_renamed = || [0, 1, 2].map(|at| read(compile.home.path(&format!("code{at}"))).contains("jit~2.cu"));
    let (mut editor, _) = compile.run(json!({}), &[13]);
    assert_eq!(is_renamed(), [false, true, false]);
    assert_has(editor.output("console"), "jit~2.cu");
    compile.run(json!({}), &[]);
    assert_eq!(is_renamed(), [false; 3]);
}
