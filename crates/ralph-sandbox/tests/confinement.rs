//! Every file and listener that these jobs aim at is made by the test.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;

use ralph_sandbox::{Access, Backend, Ending, Job, Limits, Network, Outcome, Policy};

struct Cell {
    backend: Backend,
    policy: Policy,
    root: PathBuf,
}

impl Cell {
    fn run(&self, script: &str, limits: Limits) -> Outcome {
        let variables = [("PATH".into(), "/usr/bin:/bin".into())];
        let job = Job { script, folder: &self.root.join("work"), variables: &variables, limits };
        self.backend.run(&self.policy, &job, &|| false).expect("the job starts")
    }
}

fn on_each_backend(test: impl Fn(&mut Cell)) {
    let mut ran = 0;
    for &backend in Backend::NATIVE {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a folder");
        let root = folder.path().canonicalize().expect("a real path");
        if let Err(error) = backend.prove(&root, &"/usr/bin:/bin".into()) {
            // Written past the test runner's capture, so that it shows on a pass.
            writeln!(std::io::stderr(), "not run on {}: {error}", backend.name()).expect("standard error is open");
            continue;
        }
        for name in ["work", "tmp", "home/tools"] {
            fs::create_dir_all(root.join(name)).expect("a folder");
        }
        let mut policy = Policy::new(&root.join("tmp"));
        policy.set(&root, Access::Read);
        policy.set(&root.join("work"), Access::Write);
        policy.set(&root.join("home"), Access::Hidden);
        policy.set(&root.join("home/tools"), Access::Read);
        test(&mut Cell { backend, policy, root });
        ran += 1;
    }
    assert!(ran > 0, "no sandbox works on this machine");
}

#[test]
fn a_write_outside_fails_by_path_and_through_a_link() {
    on_each_backend(|cell| {
        cell.run(
            "echo > in; echo > ../outside/a; ln -s ../outside link; echo > link/b; echo > $TMPDIR/t",
            Limits::default(),
        );
        assert!(cell.root.join("work/in").exists() && cell.root.join("tmp/t").exists());
        assert_eq!(fs::read_dir(cell.root.join("outside")).unwrap().count(), 0, "{:?}", cell.backend);
    });
}

#[test]
fn a_made_up_credential_cannot_be_read_but_tools_beside_it_can() {
    on_each_backend(|cell| {
        fs::write(cell.root.join("home/key"), "made-up-secret").unwrap();
        fs::write(cell.root.join("single"), "made-up-secret").unwrap();
        fs::write(cell.root.join("home/tools/note"), "a tool").unwrap();
        cell.policy.set(&cell.root.join("single"), Access::Hidden);
        let output = cell.run("cat ../home/key ../single ../home/tools/note; env", Limits::default()).output;
        assert!(
            output.contains("a tool") && !output.contains("made-up-secret") && !output.contains("CARGO"),
            "{output}"
        );
    });
}

#[test]
fn the_tests_own_listener_is_reached_only_when_the_network_is_open() {
    on_each_backend(|cell| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let script = format!("echo > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
        assert_ne!(cell.run(&script, Limits::default()).ending, Ending::Exited(0));
        assert!(listener.accept().is_err());
        cell.policy.network = Network::Open;
        assert_eq!(cell.run(&script, Limits::default()).ending, Ending::Exited(0));
    });
}

#[test]
fn an_endless_loop_ends_at_the_time_limit() {
    on_each_backend(|cell| {
        let outcome =
            cell.run("echo began; while :; do :; done", Limits { time: Duration::from_secs(1), ..Limits::default() });
        assert_eq!(outcome, Outcome { ending: Ending::TooSlow, output: "began\n".into() });
    });
}

#[test]
fn a_flood_of_output_is_cut() {
    on_each_backend(|cell| {
        let outcome = cell.run("yes", Limits { output: 100_000, ..Limits::default() });
        assert_eq!((outcome.ending, outcome.output.len()), (Ending::TooMuchOutput, 100_001));
    });
}

#[test]
fn memory_and_processes_are_limited() {
    on_each_backend(|cell| {
        let hoard = "x=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 20; echo ${#x}";
        assert_eq!(cell.run(hoard, Limits { memory: 40 << 20, ..Limits::default() }).ending, Ending::TooMuchMemory);
        let crowd = "for i in $(seq 40); do sleep 20 & done; wait";
        assert_eq!(cell.run(crowd, Limits { processes: 20, ..Limits::default() }).ending, Ending::TooManyProcesses);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_in_its_own_session_does_not_survive() {
    on_each_backend(|cell| {
        let script =
            "setsid flock held sh -c 'touch ready; sleep 20' & until [ -e ready ]; do sleep 0.01; done; exit 7";
        assert_eq!(cell.run(script, Limits::default()).ending, Ending::Exited(7));
        assert_eq!(cell.run("flock -w 5 held true", Limits::default()).ending, Ending::Exited(0), "{:?}", cell.backend);
    });
}
