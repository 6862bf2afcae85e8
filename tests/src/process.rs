//! A child process that can be killed, frozen and started again.

use std::{
    fs::{self, File},
    net::TcpListener,
    os::unix::process::CommandExt,
    process::{Child, Command, ExitStatus, Stdio},
    sync::Mutex,
};

use nix::{
    sys::{
        resource::{Resource, getrlimit, setrlimit},
        signal::{Signal, killpg},
    },
    unistd::Pid,
};
use tempfile::NamedTempFile;

use crate::{eventually, until};

/// Below the range that the kernel hands out, so that a server can come back on the port that it had.
/// A lock keeps other test runs from choosing the same one.
pub fn free_port() -> u16 {
    static HELD: Mutex<(u16, Vec<File>)> = Mutex::new((20_000, Vec::new()));
    let folder = std::env::temp_dir().join("diptych-test-ports");
    fs::create_dir_all(&folder).unwrap();
    let (next, locks) = &mut *HELD.lock().unwrap();
    loop {
        // One lock covers a block of ports.
        if *next % 100 == 0 {
            match File::create(folder.join(next.to_string()))
                .ok()
                .filter(|lock| lock.try_lock().is_ok())
            {
                Some(lock) => locks.push(lock),
                None => {
                    *next += 100;
                    continue;
                }
            }
        }
        *next += 1;
        if TcpListener::bind(("127.0.0.1", *next - 1)).is_ok() {
            return *next - 1;
        }
    }
}

/// Tests open thousands of connections, and MongoDB as many files. The product is still started with the usual limit.
fn allow_many_connections() {
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, hard, hard).unwrap();
}

/// The exit code and output of a command that is to end by itself. It is killed after a minute.
pub fn finished(mut command: Command) -> (Option<i32>, String) {
    let log = NamedTempFile::new().unwrap();
    let output = File::options().append(true).open(log.path()).unwrap();
    let mut child = command
        .stdout(output.try_clone().unwrap())
        .stderr(output)
        .spawn()
        .unwrap();
    for _ in 0..3000 {
        if child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
    child.kill().unwrap();
    (
        child.wait().unwrap().code(),
        fs::read_to_string(log).unwrap(),
    )
}

pub struct Process {
    command: Command,
    child: Child,
    log: NamedTempFile,
    port: u16,
}

impl Process {
    /// Returns once it listens on `port`.
    pub async fn start(mut command: Command, port: u16) -> Self {
        allow_many_connections();
        let log = NamedTempFile::new().unwrap();
        let output = File::options().append(true).open(log.path()).unwrap();
        // A group of its own, so that signals reach the workers that some servers fork.
        command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output);
        let child = command.spawn().unwrap_or_else(|error| {
            panic!(
                "cannot start {:?}; tests/run installs it: {error}",
                command.get_program()
            )
        });
        let mut process = Self {
            command,
            child,
            log,
            port,
        };
        process.listening().await;
        process
    }

    async fn listening(&mut self) {
        until("the process listens", 60, async || {
            assert!(
                self.child.try_wait().unwrap().is_none(),
                "{:?} ended",
                self.command
            );
            tokio::net::TcpStream::connect(("127.0.0.1", self.port))
                .await
                .is_ok()
        })
        .await;
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    fn signal(&self, signal: Signal) {
        killpg(Pid::from_raw(self.id() as i32), signal).unwrap();
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(Signal::SIGKILL);
            self.child.wait().unwrap();
        }
    }

    /// Says to stop, and does not wait.
    pub fn interrupt(&self) {
        self.signal(Signal::SIGTERM);
    }

    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        eventually("the process ends", 30, async || {
            self.child.try_wait().unwrap()
        })
        .await
    }

    pub fn freeze(&self) {
        self.signal(Signal::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.signal(Signal::SIGCONT);
    }

    pub async fn restart(&mut self) {
        self.kill();
        self.child = self.command.spawn().unwrap();
        self.listening().await;
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into()
    }

    /// The most that has been resident at once.
    pub fn peak_mib(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        crate::captures(r"VmHWM:\s+(\d+)", &status)[0]
            .parse::<f64>()
            .unwrap()
            / 1024.0
    }

    pub fn resident_mib(&self) -> f64 {
        let rss = Command::new("ps")
            .args(["-o", "rss=", "-p", &self.id().to_string()])
            .output()
            .unwrap()
            .stdout;
        String::from_utf8_lossy(&rss).trim().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let had_ended = self
            .child
            .try_wait()
            .unwrap()
            .is_some_and(|status| status.code().is_some());
        self.kill();
        if std::thread::panicking() && (had_ended || self.command.get_program() == "/bin/sh") {
            let log = self.log();
            let last: Vec<_> = log
                .lines()
                .rev()
                .filter(|line| !line.contains(r#""s":"I""#))
                .take(12)
                .collect();
            eprintln!("--- the end of the log of {:?}", self.command.get_program());
            last.iter().rev().for_each(|line| eprintln!("{line:.400}"));
        }
    }
}
