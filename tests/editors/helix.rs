//! What a user of Helix sees.

use crate::terminal::Helix;
use crate::workspace::{Workspace, assert_has};
use gpusan_dap_tests::tools;

#[test]
fn a_dump_shows_its_lanes_and_registers_and_moves_the_focus() {
    let workspace = Workspace::with_dump();
    let helix = Helix::open(&workspace, "halt.cu");
    helix.command(":debug-start dump halt.nvcore", "at halt.cu:8 in warp (2,0,0)/1 lane 1");
    helix.is_on_line(8);
    helix.lists(&["gid: int = 161 (160 + lane", "▸ Registers", "R26: i32 = 161 (160 + lane)"]);
    helix.evaluate("$R26", "161 (160 + lane)");
    helix.evaluate("lanes gid", "| lane 1: 161 | 3: 163 | 5: 165");
    helix.lists(&["▸ Reply", "31: 191", "▸ Locals"]);
    helix.evaluate("lanes", "lanes 0, 2, … 30: divergent at halt.cu:24 | 1: active at halt.cu:8, focused");
    helix.evaluate("waves", "halt.cu:25: 7 warps");

    helix.evaluate("lane 6", "(console): warp (2,0,0)/1 lane 6, item (166,0,0), at halt.cu:24");
    helix.is_on_line(24);
    helix.evaluate("gid", "166 (160 + lane");
    helix.evaluate("wave (0,0,0)/1", "(console): warp (0,0,0)/1 lane 0");
    helix.is_on_line(25);
    helix.evaluate("gid", "32 (32 + lane)");
    helix.evaluate("find gid == 163", "warp (2,0,0)/1 lane 3, item (163,0,0)");
    helix.is_on_line(8);
    helix.evaluate("find all gid % 100 == 33", "[Space G v] 3 of 256 lanes match");
    helix.lists(&["▸ Reply", "(233,0,0)", "gid: int = 33 (32 + lane)"]);
}

#[test]
fn answers_and_errors_fit_one_line() {
    let workspace = Workspace::with_dump();
    let helix = Helix::open(&workspace, "halt.cu");
    helix.command(":debug-start dump halt.nvcore", "stopped");
    helix.is_on_line(8);
    assert_eq!(helix.evaluate("missing", "Error"), "Error: No symbol \"missing\" in current context.");
    assert_eq!(helix.evaluate("lane 99", "Error"), "Error: There is no lane 99 in warp (2,0,0)/1: it has lanes 0-31");
    assert_has(&helix.evaluate("help", "lane, wave, item, lanes, waves"), "[Space G v] lane");
    helix.evaluate("gid % 2", "1 (");
    helix.evaluate(":-exec output 6 * 7", "42");
}

#[test]
fn a_host_program_gets_its_arguments_stops_and_steps() {
    let workspace = Workspace::with_host_program();
    let helix = Helix::open(&workspace, "plain.c");
    helix.toggle_breakpoint(7);
    helix.command(":debug-start args plain 007", "stopped because of breakpoint");
    helix.is_on_line(7);
    helix.lists(&["side: int = 0"]);
    helix.run_to("n", 8);
    helix.run_to("o", 24);
    helix.evaluate("argv[1]", "\"007\"");
    helix.terminate();

    helix.command(":debug-start -- args plain '--size \"a b\"'", "stopped because of breakpoint");
    helix.is_on_line(7);
    helix.run_to("o", 24);
    helix.evaluate("argv[2]", "\"a b\"");
}

#[test]
fn a_report_opens_from_the_log_itself() {
    let workspace = Workspace::with_report();
    let helix = Helix::open(&workspace, "overrun.log");
    helix.command(":debug-start report overrun.log", "Invalid __global__ write of size 4 bytes");
    helix.shows("data[at] = gid;");
    helix.is_on_line(9);
    helix.lists(&["tool = compute-sanitizer", "thread = (37,0,0)"]);
    helix.evaluate("block", "(2,0,0)");
    helix.evaluate("gid", "Error: A log holds no values");
}

#[test]
fn a_kernel_on_the_stand_in_stops_in_a_work_item_and_changes_lane_and_wave() {
    let workspace = Workspace::with_kernel();
    let helix = Helix::open(&workspace, tools::repo_root().join("tests/kernels/tile.cu").canonicalize().unwrap());
    helix.toggle_breakpoint(18);
    helix.command(":debug-start program tile", "stopped because of breakpoint in wave (0,0,0)/0");
    helix.is_on_line(18);
    helix.lists(&["tid: int = 0 (lane)", "▸ Registers", "v0: i32 = 0 (lane)"]);
    helix.evaluate("registers", "[Space G v] v0 = 0 (lane)");
    helix.lists(&["▸ Reply", "exec"]);
    helix.menu("b");

    helix.evaluate("break tile.cu:23 item 200", "Breakpoint at");
    helix.run_to("c", 23);
    helix.evaluate("gid", "200 (192 + lane)");
    helix.evaluate("lane 9", "lane 9, item (201,0,0)");
    helix.lists(&["gid: int = 201 (192 + lane)"]);
    helix.evaluate("$v0", "9 (lane)");
    helix.run_to("n", 24);
}

#[test]
fn a_wave_on_the_stand_in_is_chosen_by_name_or_in_the_picker() {
    let workspace = Workspace::with_kernel();
    let helix = Helix::open(&workspace, tools::repo_root().join("tests/kernels/tile.cu").canonicalize().unwrap());
    helix.command(":debug-start main tile", "stopped because of entry");
    helix.is_on_line(27);
    helix.evaluate("break tile.cu:16 item 70", "Breakpoint at");
    helix.run_to("c", 16);
    helix.evaluate("gid", "70 (64 + lane)");
    helix.evaluate("wave (2,0,0)/0 lane 3", "lane 3, item (131,0,0)");
    helix.evaluate("blockIdx.x * 64 + threadIdx.x", "131 (128 + lane)");
    helix.switch_thread("'(1,0,0)/0");
    helix.evaluate("gid", "70 (64 + lane)");
    helix.evaluate("lane 7", "lane 7, item (71,0,0)");
    helix.run_to("n", 17);
    helix.evaluate("gid", "71 (64 + lane)");
}

#[test]
fn a_running_process_is_attached_to() {
    struct Running(std::process::Child);
    impl Drop for Running {
        fn drop(&mut self) {
            let _ = (self.0.kill(), self.0.wait());
        }
    }
    let workspace = Workspace::new();
    let source = "#include <sys/prctl.h>\n#include <unistd.h>\nint main(void) {\n\
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);\nfor (int answer = 42;;)\nusleep(1000);\n}\n";
    std::fs::write(workspace.path("project/tick.c"), source).unwrap();
    crate::workspace::output(workspace.command("cc").args(["-g", "tick.c", "-o", "tick"]));
    let process = Running(workspace.command(workspace.path("project/tick")).spawn().unwrap());
    let helix = Helix::open(&workspace, "tick.c");
    helix.toggle_breakpoint(6);
    helix.command(&format!(":debug-start attach {}", process.0.id()), "stopped because of breakpoint");
    helix.is_on_line(6);
    helix.evaluate("answer", "42");
}
