//! Runs a test on another Vulkan driver than the system's.
//!
//! A process can load only one validation layer and one C++ library, so the test runs again in a process of its own.

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::Command;

/// Set in the process that runs one test for its parent.
const IS_RERUN: &str = "FRAMELOOM_RERUN";

thread_local! {
    /// The drivers that this thread's test has passed on.
    static PASSED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

/// Calls `test` if this process uses `driver`, and otherwise runs the calling test in one that does.
pub fn on(driver: &'static str, test: impl FnOnce()) {
    if std::env::var_os("FRAMELOOM_DRIVER").is_some_and(|name| name == driver) || !cfg!(target_os = "linux") {
        return test();
    }
    // The first process starts one rerun for each driver that the test asks for.
    if std::env::var_os(IS_RERUN).is_none() && !PASSED.with_borrow(|passed| passed.contains(&driver)) {
        rerun(driver);
        PASSED.with_borrow_mut(|passed| passed.push(driver));
    }
}

fn rerun(driver: &str) {
    let program = std::env::current_exe().expect("the test's own path");
    let target: PathBuf = program.ancestors().find(|folder| folder.join("drivers").is_dir()).unwrap_or(&program).into();
    let variables = std::fs::read_to_string(target.join(format!("drivers/{driver}.env")))
        .unwrap_or_else(|error| panic!("no Vulkan driver `{driver}`: run `cargo xtask drivers` ({error})"));
    let thread = std::thread::current();
    let name = thread.name().expect("the test's own thread, which has its name");
    let output = Command::new(program)
        .args(["--exact", name, "--nocapture"])
        .envs(variables.lines().filter_map(|line| line.split_once('=')))
        .env(IS_RERUN, "1")
        .output()
        .expect("the test starts again");
    let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).concat();
    let passed = output.status.success() && said.contains("test result: ok. 1 passed");
    assert!(passed, "on the driver `{driver}` ({}):\n{said}", output.status);
}
