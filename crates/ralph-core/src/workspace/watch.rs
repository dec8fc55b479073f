//! Which files of a folder were touched, known without a walk over all of them.
//!
//! Linux queues each event before the write returns, so silence is proof. Elsewhere nothing is known, and callers walk.

use std::collections::BTreeSet;
use std::path::Path;

/// The default knows nothing.
#[derive(Default)]
pub(crate) struct Watch(Option<Events>);

impl Watch {
    /// Watches `root` and the folders in it, but not inside those that `is_left_out`.
    pub(crate) fn over(root: &Path, is_left_out: &dyn Fn(&Path) -> bool) -> Self {
        Self(Events::over(root, is_left_out))
    }

    /// The files touched since the last call. Once it is `None`, anything may have changed, and it stays so.
    pub(crate) fn touched(&mut self) -> Option<BTreeSet<String>> {
        let touched = self.0.as_mut()?.touched();
        self.0.take_if(|_| touched.is_none());
        touched
    }
}

#[cfg(target_os = "linux")]
struct Events {
    queue: std::os::fd::OwnedFd,
    folders: std::collections::HashMap<i32, std::path::PathBuf>,
}

#[cfg(target_os = "linux")]
impl Events {
    fn over(root: &Path, is_left_out: &dyn Fn(&Path) -> bool) -> Option<Self> {
        use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let changes = WatchFlags::ALL_EVENTS
            - WatchFlags::ACCESS
            - WatchFlags::OPEN
            - WatchFlags::CLOSE_NOWRITE;
        let mut folders = std::collections::HashMap::new();
        let mut pending = vec![std::path::PathBuf::new()];
        // Each folder is watched before it is read, so that no new one slips between the two.
        while let Some(folder) = pending.pop() {
            let path = root.join(&folder);
            let id = inotify::add_watch(&queue, &path, changes).ok()?;
            for entry in path.read_dir().ok()? {
                let entry = entry.ok()?;
                if entry.file_type().ok()?.is_dir() && !is_left_out(&entry.path()) {
                    pending.push(folder.join(entry.file_name()));
                }
            }
            folders.insert(id, folder);
        }
        Some(Self { queue, folders })
    }

    fn touched(&mut self) -> Option<BTreeSet<String>> {
        use rustix::fs::inotify::{ReadFlags, Reader};
        let (mut buffer, mut touched) = ([std::mem::MaybeUninit::uninit(); 4096], BTreeSet::new());
        let mut reader = Reader::new(&self.queue, &mut buffer);
        loop {
            match reader.next() {
                // An overflow has no name, and a new or moved folder is not watched under its own.
                Ok(event) => {
                    let name = event
                        .file_name()
                        .filter(|_| !event.events().contains(ReadFlags::ISDIR))?;
                    touched.insert(
                        self.folders
                            .get(&event.wd())?
                            .join(name.to_str().ok()?)
                            .to_str()?
                            .to_owned(),
                    );
                }
                Err(error) => return (error == rustix::io::Errno::WOULDBLOCK).then_some(touched),
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
enum Events {}

#[cfg(not(target_os = "linux"))]
impl Events {
    fn over(_: &Path, _: &dyn Fn(&Path) -> bool) -> Option<Self> {
        None
    }

    fn touched(&mut self) -> Option<BTreeSet<String>> {
        match *self {}
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_named_and_a_new_folder_ends_all_certainty() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        std::fs::create_dir(at("old")).unwrap();
        let mut watch = Watch::over(root.path(), &|_| false);
        std::fs::write(at("old/file"), "").unwrap();
        assert_eq!(watch.touched(), Some(["old/file".to_owned()].into()));
        std::fs::read(at("old/file")).unwrap();
        assert_eq!(watch.touched(), Some(BTreeSet::new()));
        std::fs::create_dir(at("new")).unwrap();
        assert_eq!((watch.touched(), watch.touched()), (None, None));
    }
}
