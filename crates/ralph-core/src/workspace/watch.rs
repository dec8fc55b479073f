//! Finds which files of a folder were touched, without a walk over all of them.
//!
//! On Linux, inotify queues each event before the write returns. So an empty queue proves that nothing changed.
//! On other systems nothing is watched, and the caller must walk the folder.

use std::collections::BTreeSet;
use std::path::Path;

use platform::Watcher;

/// The default value watches nothing, and so always answers that anything may have changed.
#[derive(Default)]
pub(crate) struct Watch(Option<Watcher>);

impl Watch {
    /// Watches `root` and its subfolders, except those that `should_skip` accepts.
    pub(crate) fn start(root: &Path, should_skip: &dyn Fn(&Path) -> bool) -> Self {
        Self(Watcher::start(root, should_skip))
    }

    /// The files that were touched since the last call, relative to the root.
    /// `None` means that anything may have changed. After one `None`, every later call returns `None`.
    pub(crate) fn take_touched(&mut self) -> Option<BTreeSet<String>> {
        let touched = self.0.as_mut()?.drain();
        if touched.is_none() {
            self.0 = None;
        }
        touched
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::collections::{BTreeSet, HashMap};
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, Event, ReadFlags, Reader, WatchFlags};
    use rustix::io::Errno;

    pub(super) struct Watcher {
        queue: OwnedFd,
        /// Each watched folder, relative to the root, by inotify's id for it.
        folders: HashMap<i32, PathBuf>,
    }

    impl Watcher {
        pub(super) fn start(root: &Path, should_skip: &dyn Fn(&Path) -> bool) -> Option<Self> {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            let reads = WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE;
            let changes = WatchFlags::ALL_EVENTS - reads;
            let mut folders = HashMap::new();
            let mut pending = vec![PathBuf::new()];
            while let Some(folder) = pending.pop() {
                let path = root.join(&folder);
                // The folder is watched before it is listed, so that a subfolder made in between is not missed.
                let id = inotify::add_watch(&queue, &path, changes).ok()?;
                for entry in path.read_dir().ok()? {
                    let entry = entry.ok()?;
                    if entry.file_type().ok()?.is_dir() && !should_skip(&entry.path()) {
                        pending.push(folder.join(entry.file_name()));
                    }
                }
                folders.insert(id, folder);
            }
            Some(Self { queue, folders })
        }

        /// Empties the queue. Returns the files that its events name, or `None` if some change may be unreported.
        pub(super) fn drain(&mut self) -> Option<BTreeSet<String>> {
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = Reader::new(&self.queue, &mut buffer);
            let mut touched = BTreeSet::new();
            loop {
                match reader.next() {
                    Ok(event) => {
                        touched.insert(self.file_of(&event)?);
                    }
                    Err(Errno::WOULDBLOCK) => return Some(touched),
                    Err(_) => return None,
                }
            }
        }

        fn file_of(&self, event: &Event) -> Option<String> {
            // A new or moved folder is not watched under its name, so changes inside it would be missed.
            if event.events().contains(ReadFlags::ISDIR) {
                return None;
            }
            // The event for an overflow of the queue has no name.
            let name = event.file_name()?.to_str().ok()?;
            let path = self.folders.get(&event.wd())?.join(name);
            path.into_os_string().into_string().ok()
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::collections::BTreeSet;
    use std::path::Path;

    /// Cannot be constructed, since these systems cannot prove that nothing changed.
    pub(super) enum Watcher {}

    impl Watcher {
        pub(super) fn start(_root: &Path, _should_skip: &dyn Fn(&Path) -> bool) -> Option<Self> {
            None
        }

        pub(super) fn drain(&mut self) -> Option<BTreeSet<String>> {
            match *self {}
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_reported_and_a_new_folder_ends_the_watch() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        std::fs::create_dir(at("old")).unwrap();
        let mut watch = Watch::start(root.path(), &|_| false);
        std::fs::write(at("old/file"), "").unwrap();
        assert_eq!(watch.take_touched(), Some(["old/file".to_owned()].into()));
        std::fs::read(at("old/file")).unwrap();
        assert_eq!(watch.take_touched(), Some(BTreeSet::new()));
        std::fs::create_dir(at("new")).unwrap();
        assert_eq!(watch.take_touched(), None);
        assert_eq!(watch.take_touched(), None);
    }
}
